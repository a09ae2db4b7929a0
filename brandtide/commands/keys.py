from argparse import Namespace

from brandtide.runtime import now, open_database
from brandtide.terminal import show, show_table, tell
from service.base.keys import ApiKey, create_key, list_keys, revoke_key
from service.base.settings import Settings
from service.records.markets import Market, all_markets, get_market


def run(arguments: Namespace, settings: Settings) -> None:
    with open_database(settings) as db:
        if arguments.action == "create":
            with db.write() as session:
                markets = [get_market(session, name) for name in dict.fromkeys(arguments.market or ())]
                market_ids = [market.id for market in markets] or None
                key, secret = create_key(session, arguments.name, arguments.scope or ["read"], now(), market_ids)
            limit = f" for {_markets_of(key, markets)}" if markets else ""
            tell(f"Key {key.id} ({', '.join(key.scopes)}){limit}, shown only this once:")
            show(secret)
        elif arguments.action == "revoke":
            with db.write() as session:
                revoke_key(session, arguments.id, now())
            tell(f"Key {arguments.id} is revoked.")
        else:
            with db.read() as session:
                keys, markets = list_keys(session), all_markets(session)
            rows = [
                [
                    str(key.id),
                    key.name,
                    ", ".join(key.scopes),
                    _markets_of(key, markets),
                    f"{key.created_at:%F}",
                    f"{key.revoked_at:%F}" if key.revoked_at else "",
                ]
                for key in keys
            ]
            show_table("API keys", ["Id>", "Name", "Scopes", "Markets", "Created", "Revoked"], rows)


def _markets_of(key: ApiKey, markets: list[Market]) -> str:
    """No market's name begins with a bracket."""
    if not key.access.is_limited:
        return "(all)"
    return ", ".join(market.name for market in markets if key.access.opens(market.id)) or "(deleted)"
