"""The services. Each module here declares one, as `SERVICE`, and its name is the feed's `kind`."""

from importlib import import_module
from pkgutil import iter_modules

from service.intake.feeds.service import Service

SERVICES: dict[str, Service] = {
    module.name: import_module(f"{__name__}.{module.name}").SERVICE for module in iter_modules(__path__)
}
