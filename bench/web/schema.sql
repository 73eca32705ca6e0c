-- Page views, as a web analytics service keeps them: a hundred columns, none of them ever NULL.
CREATE TABLE page_views (
    -- The view
    view_id bigint, viewed_at timestamptz NOT NULL, viewed_on date, client_time timestamptz,
    site_id int, visitor_id bigint, session_id bigint, account_id bigint, is_new_visitor smallint,
    views_before int,
    -- The page
    url text, title text, referrer text, landing_url text, section_id smallint, page_kind text,
    http_status smallint, is_reload smallint, is_bounce smallint, is_exit smallint,
    -- Where the visitor came from
    source_kind smallint, search_engine smallint, search_phrase text, ad_network smallint,
    ad_click_id text, utm_source text, utm_medium text, utm_campaign text, utm_content text,
    utm_term text,
    -- The network
    ip bigint, network_id int, country text, region_id int, city text, utc_offset smallint,
    language text, connection_kind smallint, is_proxy smallint, is_robot smallint,
    -- The device
    user_agent text, browser smallint, browser_major smallint, browser_minor smallint,
    system smallint, system_major smallint, is_mobile smallint, device_model text, cores smallint,
    memory_gb smallint,
    -- Its screen and settings
    screen_width smallint, screen_height smallint, window_width smallint, window_height smallint,
    colour_depth smallint, pixel_ratio float4, has_touch smallint, has_cookies smallint,
    blocks_ads smallint, prefers_dark smallint,
    -- Timings
    dns_ms int, connect_ms int, tls_ms int, first_byte_ms int, response_ms int, dom_ready_ms int,
    loaded_ms int, first_paint_ms int, input_delay_ms int, layout_shift float4,
    -- What happened on the page
    requests smallint, bytes_loaded int, cached_requests smallint, script_errors smallint,
    last_error text, seconds_on_page int, scroll_percent smallint, clicks smallint,
    key_presses smallint, video_seconds int,
    -- The audience and its goals
    age_group smallint, gender smallint, income_group smallint, interests int,
    experiment_id smallint, variant smallint, goal_id smallint, share_network text,
    is_download smallint, is_outbound smallint,
    -- Orders, and the tracker's own
    product_id int, cart_items smallint, order_id text, order_total numeric(12, 2), currency text,
    coupon text, url_hash bigint, referrer_hash bigint, collector smallint, tracker_version text
);
