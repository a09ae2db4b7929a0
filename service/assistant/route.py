from typing import Annotated

from fastapi import Depends, FastAPI, Request, Response

from service.api.dependencies import Db, ReadAccess
from service.assistant.inquiry import Caller


async def _body(request: Request) -> bytes:
    return await request.body()


def serve_assistants(app: FastAPI, url: str | None) -> None:
    @app.post("/mcp", include_in_schema=False)
    def exchange(request: Request, access: ReadAccess, body: Annotated[bytes, Depends(_body)], db: Db) -> Response:
        from service.assistant.protocol import Exchange

        return Exchange(Caller(db, access, request.app.state.clock, url), body)
