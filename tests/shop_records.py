"""A shop's table of reviews, as Debezium and Confluent's serialisers would put it on a topic."""

import json
import threading
from base64 import b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

COLUMNS = {"id": "long", "sku": "string", "body": "string", "rating": "int", "customer_id": "long"}
ROW = {
    "type": "record",
    "name": "Value",
    "fields": [{"name": name, "type": ["null", kind]} for name, kind in COLUMNS.items()],
}
KEY = {"type": "record", "name": "Key", "fields": [{"name": "id", "type": "long"}]}
CHANGE = {
    "type": "record",
    "name": "Envelope",
    "namespace": "shop.public.reviews",
    "fields": [
        {"name": "before", "type": ["null", ROW]},
        {"name": "after", "type": ["null", "Value"]},
        {"name": "source", "type": {"type": "map", "values": "string"}},
        {"name": "op", "type": "string"},
        {"name": "ts_ms", "type": "long"},
    ],
}


def change(op, before=None, after=None):
    source = {"connector": "postgresql", "db": "shop", "table": "reviews"}
    return {"before": before, "after": after, "source": source, "op": op, "ts_ms": 1742549400000}


def with_schema(payload, fields=()):
    """Kafka Connect's envelope."""
    return {"schema": {"type": "struct", "fields": list(fields)}, "payload": payload}


class StandInRegistry(ThreadingHTTPServer):
    """The few routes of Confluent's registry that its serialisers and our worker use."""

    def __init__(self, login=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.login = login
        self.schemas, self.subjects, self.asked = [], {}, 0
        self.failure = None
        """A status to answer with, or "hang up"."""

    def client(self):
        login = {"basic.auth.user.info": self.login} if self.login else {}
        return SchemaRegistryClient({"url": self.url, **login})

    def avro(self, schema, field=MessageField.VALUE):
        """A function from a value to its bytes, by Confluent's own serialiser."""
        written = json.dumps(schema) if isinstance(schema, dict) else schema
        serialise = AvroSerializer(self.client(), written)
        return lambda value: serialise(value, SerializationContext("reviews", field))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        parts = self._parts()
        if parts[0] != "subjects":
            return self._reply(404, {"error_code": 404, "message": "Not found"})
        if body not in self.server.schemas:
            self.server.schemas.append(body)
        number = self.server.schemas.index(body) + 1
        self.server.subjects[parts[1]] = number
        return self._reply(200, body | {"id": number, "subject": parts[1], "version": 1})

    def do_GET(self):
        server, parts = self.server, self._parts()
        server.asked += 1
        if server.failure == "hang up":
            return None
        login = server.login and f"Basic {b64encode(server.login.encode()).decode()}"
        if server.failure or login != self.headers["Authorization"]:
            return self._reply(server.failure or 401, {"message": "No"})
        if parts[0] not in ("schemas", "subjects"):
            return self._reply(404, {"error_code": 404, "message": "Not found"})
        number = int(parts[2]) if parts[0] == "schemas" else server.subjects.get(parts[1], 0)
        if not 0 < number <= len(server.schemas):
            return self._reply(404, {"error_code": 40403, "message": "Schema not found"})
        about = {"id": number, "subject": parts[1], "version": 1} if parts[0] == "subjects" else {}
        return self._reply(200, server.schemas[number - 1] | about)

    def _parts(self):
        return list(map(unquote, urlsplit(self.path).path.strip("/").split("/")))

    def _reply(self, status, body):
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/vnd.schemaregistry.v1+json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@contextmanager
def stand_in_registry(login=None):
    with StandInRegistry(login) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
