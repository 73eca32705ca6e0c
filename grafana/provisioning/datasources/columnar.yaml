apiVersion: 1

datasources:
  - name: columnar
    uid: columnar
    type: grafana-postgresql-datasource
    url: $COLUMNAR_HOST  # host:port, or the folder of the server's socket
    user: grafana
    jsonData:
      database: $COLUMNAR_DATABASE
      sslmode: $COLUMNAR_SSLMODE
      postgresVersion: 1500
      timeInterval: 1m  # No finer than the views' buckets.
    secureJsonData:
      password: $COLUMNAR_PASSWORD
