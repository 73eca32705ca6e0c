apiVersion: 1

providers:
  - name: columnar
    folder: columnar
    type: file
    options:
      path: $COLUMNAR_DASHBOARDS
