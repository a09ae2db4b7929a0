"""Bi-LGDMA and Bi-LBLMA: topics of adjacent word pairs. Products and brands are compared by those, and by words."""
