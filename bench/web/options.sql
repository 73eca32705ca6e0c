-- The only tuning that the columnar table gets, applied before loading.
ALTER TABLE page_views SET (order_by = 'site_id, viewed_at', partition_interval = '30 days');
