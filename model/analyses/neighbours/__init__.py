"""Bi-LGDMA and Bi-LBLMA: topics of adjacent word pairs, by which products and brands are compared."""
