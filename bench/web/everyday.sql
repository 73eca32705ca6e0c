-- Everyday questions in many kinds of SQL. The format is that of ../workload/queries.sql.

-- name: daily_summary
SELECT viewed_on, count(DISTINCT visitor_id), count(DISTINCT session_id), round(100.0 * sum(is_bounce) / count(*), 1),
       sum(order_total) FILTER (WHERE order_id <> '')
FROM page_views GROUP BY 1 ORDER BY 1;

-- name: funnel
WITH sessions AS (
  SELECT bool_or(page_kind = 'list') AS listed, bool_or(page_kind = 'product') AS looked, max(cart_items) > 0 AS chose,
         sum(order_total) > 0 AS bought
  FROM page_views GROUP BY session_id)
SELECT count(*), sum(listed::int), sum((listed AND looked)::int), sum((looked AND chose)::int), sum(bought::int) FROM sessions;

-- name: weekly_cohorts
WITH firsts AS (SELECT visitor_id, min(viewed_on) AS first_day FROM page_views GROUP BY 1)
SELECT date_trunc('week', first_day)::date, floor((viewed_on - first_day) / 7), count(DISTINCT visitor_id)
FROM page_views JOIN firsts USING (visitor_id) GROUP BY 1, 2 ORDER BY 1, 2;

-- name: next_pages
SELECT page_kind, next, count(*) FROM (
  SELECT page_kind, lead(page_kind, 1, 'exit') OVER (PARTITION BY session_id ORDER BY viewed_at, view_id) AS next
  FROM page_views) steps
GROUP BY 1, 2 ORDER BY 1, 2;

-- name: entry_pages
SELECT url, count(*) FROM (
  SELECT DISTINCT ON (session_id) url FROM page_views ORDER BY session_id, viewed_at, view_id) entries
GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;

-- name: campaigns
SELECT concat_ws(' / ', nullif(utm_source, ''), nullif(utm_medium, '')), count(*),
       round(sum(order_total * 0.8) / count(*), 4)
FROM page_views GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 15;

-- name: top_paths
SELECT split_part(split_part(url, '?', 1), '/', 4), count(*), round(avg(loaded_ms)) FROM page_views
WHERE is_robot = 0 GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;

-- name: screens
SELECT screen_width || 'x' || screen_height, count(*), round(100.0 * count(*) / sum(count(*)) OVER (), 2)
FROM page_views GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;

-- name: vitals_by_country
SELECT country, is_mobile, percentile_cont(0.75) WITHIN GROUP (ORDER BY first_paint_ms),
       avg((loaded_ms > 2500)::int)
FROM page_views GROUP BY 1, 2 HAVING count(*) > 1000 ORDER BY 1, 2;

-- name: lost_visitors
SELECT count(*) FROM (
  SELECT visitor_id FROM page_views WHERE viewed_on < '2026-03-15'
  EXCEPT SELECT visitor_id FROM page_views WHERE viewed_on >= '2026-03-15') lost;

-- name: never_bought
SELECT country, count(*) FROM page_views
WHERE visitor_id NOT IN (SELECT visitor_id FROM page_views WHERE order_total > 0) GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;

-- name: interest_bits
SELECT age_group, count(*) FILTER (WHERE interests & 4 <> 0), bit_or(interests), count(DISTINCT ip >> 8)
FROM page_views GROUP BY 1 ORDER BY 1;

-- name: visitor_days
SELECT site_id, count(DISTINCT (visitor_id, viewed_on)) FROM page_views GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;

-- name: best_pages_of_countries
SELECT country, title, views FROM (
  SELECT country, title, count(*) AS views, rank() OVER (PARTITION BY country ORDER BY count(*) DESC, title) AS place
  FROM page_views GROUP BY 1, 2) ranked
WHERE place <= 2 ORDER BY 1, place;
