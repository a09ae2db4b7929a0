from argparse import Namespace

from brandtide.runtime import now, open_database
from brandtide.terminal import show, show_table, tell
from service.base.keys import create_key, list_keys, revoke_key
from service.base.settings import Settings


def run(arguments: Namespace, settings: Settings) -> None:
    with open_database(settings) as db:
        if arguments.action == "create":
            with db.write() as session:
                key, secret = create_key(session, arguments.name, arguments.scope or ["read"], now())
            tell(f"Key {key.id} ({', '.join(key.scopes)}), shown only this once:")
            show(secret)
        elif arguments.action == "revoke":
            with db.write() as session:
                revoke_key(session, arguments.id, now())
            tell(f"Key {arguments.id} is revoked.")
        else:
            with db.read() as session:
                keys = list_keys(session)
            rows = [
                [
                    str(key.id),
                    key.name,
                    ", ".join(key.scopes),
                    f"{key.created_at:%F}",
                    f"{key.revoked_at:%F}" if key.revoked_at else "",
                ]
                for key in keys
            ]
            show_table("API keys", ["Id>", "Name", "Scopes", "Created", "Revoked"], rows)
