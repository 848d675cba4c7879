"""Any supported file as a stream of records. Data sets and prediction files both come this way."""
