"""Every table, each after those that it refers to."""

from importlib import import_module
from pkgutil import walk_packages

from service.base.columns import Table

for _layer in ("base", "records", "readings", "results", "intake", "outbound"):
    for _module in walk_packages(import_module(f"service.{_layer}").__path__, f"service.{_layer}."):
        import_module(_module.name)

TABLES = Table.metadata.sorted_tables
