"""Every table, each after those that it refers to."""

from importlib import import_module
from importlib.resources import files

from service.columns import Table

for _noun in files("service").iterdir():
    if (_noun / "tables.py").is_file():
        import_module(f"service.{_noun.name}.tables")

TABLES = Table.metadata.sorted_tables
