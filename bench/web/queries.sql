-- What a web analytics service asks of page_views. The format is that of ../workload/queries.sql.

-- name: ad_views
SELECT count(*) FROM page_views WHERE ad_network <> 0;

-- name: extremes
SELECT min(viewed_on), max(viewed_on), min(client_time), max(loaded_ms), min(visitor_id) FROM page_views;

-- name: extreme_texts
SELECT min(title), max(url) FROM page_views;

-- name: wide_averages
-- clickhouse: SELECT avg(toInt128(visitor_id)) / 1e15, sum(toInt128(url_hash)), sum(order_total), avg(window_width) FROM page_views;
SELECT avg(visitor_id) / 1e15, sum(url_hash), sum(order_total), avg(window_width) FROM page_views;

-- name: many_columns_summed
SELECT sum(dns_ms), sum(connect_ms), sum(tls_ms), sum(first_byte_ms), sum(response_ms),
       sum(dom_ready_ms), sum(loaded_ms), sum(first_paint_ms), sum(input_delay_ms), sum(requests),
       sum(bytes_loaded), sum(cached_requests), sum(script_errors), sum(seconds_on_page),
       sum(scroll_percent), sum(clicks), sum(key_presses), sum(video_seconds), sum(cart_items),
       sum(is_reload), sum(is_bounce), sum(is_exit), sum(is_mobile), sum(is_download),
       sum(is_outbound)
FROM page_views;

-- name: many_sums_of_one_column
SELECT sum(window_width + 8), sum(window_width + 16), sum(window_width + 24),
       sum(window_width::int * 4 + 16), sum(window_width + 40), sum(window_width + 48),
       sum(window_width + 56), sum(window_width::int * 8 + 64), sum(window_width + 72),
       sum(window_width + 80), sum(window_width + 88), sum(window_width::int * 12 + 144),
       sum(window_width + 104), sum(window_width + 112), sum(window_width + 120),
       sum(window_width::int * 16 + 256), sum(window_width + 136), sum(window_width + 144),
       sum(window_width + 152), sum(window_width::int * 20 + 400), sum(window_width + 168),
       sum(window_width + 176), sum(window_width + 184), sum(window_width::int * 24 + 576),
       sum(window_width + 200), sum(window_width + 208), sum(window_width + 216),
       sum(window_width::int * 28 + 784), sum(window_width + 232), sum(window_width + 240),
       sum(window_width + 248), sum(window_width::int * 32 + 1024), sum(window_width + 264),
       sum(window_width + 272), sum(window_width + 280), sum(window_width::int * 36 + 1296),
       sum(window_width + 296), sum(window_width + 304), sum(window_width + 312),
       sum(window_width::int * 40 + 1600)
FROM page_views;

-- name: visitors
SELECT count(DISTINCT visitor_id) FROM page_views;

-- name: phrases
SELECT count(DISTINCT search_phrase) FROM page_views;

-- name: ad_networks
SELECT ad_network, count(*) FROM page_views WHERE ad_network <> 0 GROUP BY 1 ORDER BY 2 DESC, 1;

-- name: regions
SELECT region_id, count(*), avg(seconds_on_page), sum(order_total), count(DISTINCT visitor_id),
       count(DISTINCT session_id)
FROM page_views GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;

-- name: visitors_by_device
SELECT system, device_model, count(DISTINCT visitor_id) FROM page_views WHERE device_model <> ''
GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 10;

-- name: top_phrases
SELECT search_engine, search_phrase, count(*) FROM page_views WHERE search_phrase <> ''
GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 10;

-- name: top_visitors
SELECT visitor_id, count(*) FROM page_views GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;

-- name: busiest_visitor_hours
SELECT visitor_id, extract(hour from viewed_at), search_phrase, count(*) FROM page_views
GROUP BY 1, 2, 3 ORDER BY 4 DESC, 1, 2, 3 LIMIT 10;

-- name: repeated_views
SELECT view_id, ip, count(*), sum(is_reload), avg(loaded_ms) FROM page_views
GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 10;

-- name: top_urls
SELECT url, count(*) FROM page_views GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;

-- name: top_networks
SELECT ip, ip % 256, ip - ip % 256, count(*) FROM page_views GROUP BY 1, 2, 3 ORDER BY 4 DESC, 1 LIMIT 10;

-- name: one_visitor
SELECT viewed_at, site_id, url FROM page_views WHERE visitor_id = 1402470044075355446 ORDER BY 1, 2, 3 LIMIT 100;

-- name: checkout_phrases
SELECT search_phrase, min(url), min(title), count(*), count(DISTINCT visitor_id) FROM page_views
WHERE url LIKE '%/checkout/%' AND title NOT LIKE '%bel%' AND search_phrase <> ''
GROUP BY 1 ORDER BY 4 DESC, 1 LIMIT 10;

-- name: whole_rows
SELECT * FROM page_views WHERE url LIKE '%forum%id=%' ORDER BY client_time, view_id LIMIT 10;

-- name: first_phrases
SELECT search_phrase FROM page_views WHERE search_phrase <> '' ORDER BY 1 LIMIT 10;

-- name: long_urls
-- clickhouse: SELECT site_id, avg(lengthUTF8(url)), count(*) FROM page_views GROUP BY 1 HAVING count(*) > 100 ORDER BY 2 DESC, 1 LIMIT 25;
SELECT site_id, avg(length(url)), count(*) FROM page_views
GROUP BY 1 HAVING count(*) > 100 ORDER BY 2 DESC, 1 LIMIT 25;

-- name: referring_hosts
-- clickhouse: SELECT replaceRegexpOne(referrer, '^[a-z]+://(www[.])?([^/]*).*', '\\2'), count(*), avg(lengthUTF8(referrer)), max(referrer) FROM page_views WHERE referrer <> '' GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 25;
SELECT regexp_replace(referrer, '^[a-z]+://(www[.])?([^/]*).*', '\2'), count(*), avg(length(referrer)),
       max(referrer)
FROM page_views WHERE referrer <> '' GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 25;

-- name: browser_versions
-- duckdb: SELECT regexp_extract(user_agent, '([^ ]+/[0-9]+)( Mobile)?$', 1), count(*) FROM page_views GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20;
-- clickhouse: SELECT extract(user_agent, '([^ ]+/[0-9]+)( Mobile)?$'), count(*) FROM page_views GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20;
SELECT substring(user_agent from '([^ ]+/[0-9]+)( Mobile)?$'), count(*) FROM page_views
GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20;

-- name: site_titles_page
SELECT title, count(*) FROM page_views
WHERE site_id = 1 AND viewed_on BETWEEN '2026-03-05' AND '2026-03-25' AND is_reload = 0 AND is_robot = 0
GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10 OFFSET 500;

-- name: site_paths_page
SELECT source_kind, CASE WHEN search_engine = 0 AND ad_network = 0 THEN referrer ELSE '' END, url, count(*)
FROM page_views WHERE site_id = 0 AND is_reload = 0
GROUP BY 1, 2, 3 ORDER BY 4 DESC, 1, 2, 3 LIMIT 10 OFFSET 1000;

-- name: site_minutes
SELECT date_trunc('minute', viewed_at), count(*) FROM page_views
WHERE site_id = 0 AND viewed_on BETWEEN '2026-03-09' AND '2026-03-15'
GROUP BY 1 ORDER BY 1 LIMIT 60 OFFSET 100;

-- name: session_depths
SELECT views, count(*), avg(seconds) FROM (
  SELECT session_id, count(*) AS views, sum(seconds_on_page) AS seconds FROM page_views GROUP BY 1) sessions
GROUP BY 1 ORDER BY 1;
