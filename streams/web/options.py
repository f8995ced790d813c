"""The flags that say where the server listens, and who may use it."""

import re
import socket
from dataclasses import dataclass, field
from typing import Annotated

from ...models.errors import UserError
from ..flags import Option
from ..settings import is_loopback


@dataclass(frozen=True, slots=True)
class Serving:
    """The server's address and tokens."""

    host: Annotated[
        str, Option(help="The address to listen on. Any but loopback needs --token.")
    ] = "127.0.0.1"
    port: Annotated[int, Option(min=0, max=65535, help="The port, or 0 for any free one.")] = 8000
    token: Annotated[
        str | None,
        Option(
            help="The secret that allows everything. Prefer the variable, as flags are visible."
        ),
    ] = field(default=None, repr=False)
    read_token: Annotated[
        str | None, Option(help="A secret that allows only reading, and hides reviews' authors.")
    ] = field(default=None, repr=False)

    def check(self) -> None:
        """Check that the server could start, so as to fail now and not after a long import."""
        self.listen().close()

    def listen(self) -> socket.socket:
        """Open the listening socket.

        Any address but loopback is refused unless there is a token.
        """
        self._check_tokens()
        if not self.token and not is_loopback(self.host):
            raise UserError(
                f"--host {self.host!r} would open the reviews to other machines. "
                "Set a secret in ASPECTSTREAM_TOKEN or --token first."
            )
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            listener = socket.create_server((self.host, self.port), family=family)
        except (OSError, TypeError) as error:
            cause = str(error).partition("] ")[2].partition(" (")[0] or error
            raise UserError(
                f"Could not listen on {self.host}:{self.port}: {cause}. "
                "Choose another --port or --host."
            ) from None
        # Connections inherit this. Without it a reply's body waits 40 ms for its headers' ACK.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener

    def _check_tokens(self) -> None:
        for flag, token in (("--token", self.token), ("--read-token", self.read_token)):
            if token is not None and not re.fullmatch("[!-~]+", token):
                raise UserError(f"{flag} must be ASCII letters, digits or signs, with no spaces.")
        if self.read_token and self.token in (None, self.read_token):
            raise UserError("--read-token needs a different --token beside it, to guard writing.")
