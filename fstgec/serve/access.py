"""Who may use the server. Any web page can send requests to this machine, so each is checked."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from ipaddress import ip_address

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

EXTENSIONS = r"(?:chrome|moz|safari-web|ms-browser)-extension://[\w.-]+"
_HOST = re.compile(r"(?:\[([^\]]+)\]|([^:]+))(?::\d+)?")


@dataclass(frozen=True)
class Access:
    app: ASGIApp
    hosts: Collection[str]
    origins: Collection[str]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = scope["type"] == "http" and self._refusal(Headers(scope=scope), scope["path"])
        await (PlainTextResponse(refusal, 403) if refusal else self.app)(scope, receive, send)

    def _refusal(self, headers: Headers, path: str) -> str:
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if not (parts := _HOST.fullmatch(host)) or not self._is_ours(parts[1] or parts[2]):
            return "this Host is not allowed; see --allow-host"
        if origin is None:
            # An image or a link on another site sends no Origin.
            is_allowed = path == "/" or headers.get("sec-fetch-site", "none") in (
                "none",
                "same-origin",
            )
        else:
            is_allowed = origin.lower() in (f"http://{host}", *self.origins) or "*" in self.origins
            is_allowed |= bool(re.fullmatch(EXTENSIONS, origin))
        return "" if is_allowed else "this Origin is not allowed; see --allow-origin"

    def _is_ours(self, name: str) -> bool:
        """A page can point a name of its own at this machine, but it cannot own an address."""
        try:
            return bool(ip_address(name))
        except ValueError:
            return name == "localhost" or name in self.hosts
