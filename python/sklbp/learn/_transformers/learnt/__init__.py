"""SSLBP, CBFD and CA-LBFL, which learn from pixels which codes to count."""
