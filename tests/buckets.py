"""A real S3 server on loopback, SeaweedFS, behind a gateway that counts requests and can delay or spoil them."""

import json
import os
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

KEY, SECRET, TOKEN = "DUMMYKEY0FORTESTS", "dummy-secret-for-tests", "dummy-token-for-tests"


def aws_settings(endpoint):
    """An environment in which a client has dummy keys, and knows of no other address."""
    return {
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ENDPOINT_URL_S3": endpoint,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "NO_PROXY": "127.0.0.1",
    }


class Store:
    """Fills buckets directly, past the gateway."""

    def __init__(self, port, pid):
        from botocore.config import Config
        from botocore.session import Session

        self.port, self.pid = port, pid
        config = Config(retries={"max_attempts": 5}, proxies={}, request_checksum_calculation="when_required")
        keys = {"aws_access_key_id": KEY, "aws_secret_access_key": SECRET}
        url = f"http://127.0.0.1:{port}"
        self.client = Session().create_client("s3", "us-east-1", endpoint_url=url, config=config, **keys)

    def put(self, bucket, objects):
        """`objects` has the bytes for each key."""
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(lambda key: self.client.put_object(Bucket=bucket, Key=key, Body=objects[key]), objects))


@contextmanager
def seaweed(folder):
    """A server with its data in `folder`, and one bucket, `archive`."""
    folder.mkdir(parents=True, exist_ok=True)
    owner = {"name": "owner", "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [owner]}))
    options = [f"{part}.{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("port", "port.grpc")]
    with ExitStack() as stack:
        free = [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in options]
    ports = dict(zip(options, free, strict=True))
    program = ["weed", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"]
    program += ["-master.peers=none", "-master.volumeSizeLimitMB=1024", "-volume.max=32", "-volume.minFreeSpace=0"]
    program += ["-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-s3.ip.bind=127.0.0.1"]
    program += ["-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock", *(f"-{o}={p}" for o, p in ports.items())]
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(program, cwd=folder, env={"PATH": os.environ["PATH"]}, stdout=log, stderr=log) as server,
    ):
        try:
            yield _when_ready(Store(ports["s3.port"], server.pid), server)
        finally:
            server.kill()
            for port in free:
                for leftover in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                    leftover.unlink()


def _when_ready(store, server):
    deadline = time.monotonic() + 120
    while True:
        try:
            if not store.client.list_buckets()["Buckets"]:
                store.client.create_bucket(Bucket="archive")
            store.put("archive", {".ready": bytes(1 << 20)})  # it takes writes only some seconds after it answers
            return store
        except Exception:
            if server.poll() is not None or time.monotonic() > deadline:
                raise
        time.sleep(0.2)


class Request(NamedTuple):
    method: str
    path: str
    sent: int
    """Bytes of the answer's body."""

    @property
    def is_listing(self):
        return "list-type=2" in self.path


class Gateway(ThreadingHTTPServer):
    """`fault(handler)` may give an S3 error as `(status, code)`, or "drop" to cut the answer off halfway."""

    request_queue_size = 128

    def __init__(self, store):
        super().__init__(("127.0.0.1", 0), _Forward)
        self.store, self.url = store, f"http://127.0.0.1:{self.server_port}"
        self.reset()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def reset(self):
        self.requests, self.delay = [], 0
        self.fault, self.rewrite = lambda handler: None, lambda handler, body: body

    def handle_error(self, request, client_address):
        pass  # a worker that is killed leaves in mid-request

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Forward(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def setup(self):
        super().setup()
        self.store = HTTPConnection("127.0.0.1", self.server.store.port)

    def finish(self):
        super().finish()
        self.store.close()

    def do_GET(self):
        time.sleep(self.server.delay)
        if isinstance(fault := self.server.fault(self), tuple):
            status, headers = fault[0], [("Content-Type", "application/xml")]
            # Amazon's own errors quote the key and the token.
            body = f"<Error><Code>{fault[1]}</Code><Message>{KEY} {SECRET} {TOKEN}</Message></Error>".encode()
        else:
            self.store.close()  # it may have dropped an idle connection
            self.store.request(self.command, self.path, headers=dict(self.headers))
            answer = self.store.getresponse()
            status, headers, body = answer.status, answer.getheaders(), self.server.rewrite(self, answer.read())
        self.send_response_only(status)
        headers = {name.title(): value for name, value in headers if name.lower() != "transfer-encoding"}
        body = b"" if self.command == "HEAD" else body
        if self.command == "GET" or "Content-Length" not in headers:
            headers["Content-Length"] = len(body)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if fault == "drop":
            body, self.close_connection = body[: len(body) // 2], True
        self.server.requests.append(Request(self.command, unquote(self.path), len(body)))
        self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass
