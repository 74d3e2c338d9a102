import json
import re
import socket
import subprocess
import sys
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import psutil
import pytest
from servers import listening

import lexspan
from lexspan.documents import LONGEST_TEXT
from lexspan.server.app import MAX_TEXTS, create_app
from lexspan.server.guard import MAX_BYTES
from lexspan.server.listen import MAX_HEAD_BYTES, serve, serve_in_workers

MATCHER = lexspan.Matcher([("aspirin", "Drug", "D1"), ("migraine", "Disease")])
JSON = {"Content-Type": "application/json"}


@contextmanager
def running(app):
    """A client of the application."""
    with listening(app) as url, httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
        yield client


def post(url, body, **options):
    """One request, from a client of its own: threads that share one can close each other's connections."""
    return httpx.post(url, json=body, trust_env=False, verify=False, timeout=60, **options)


@pytest.fixture(scope="module")
def client():
    with running(create_app(MATCHER)) as client:
        yield client


def test_texts_come_back_in_order_with_their_entities(client):
    texts = ["😀 Aspirin\r\n", "", "\ud800\0 migraine"]
    documents = client.post("/tag", content=json.dumps({"texts": texts}), headers=JSON).json()["documents"]
    assert [(d["id"], d["text"]) for d in documents] == list(enumerate(texts))
    assert [[(e["start"], e["end"], e["concept"]) for e in d["entities"]] for d in documents] == [
        [(2, 9, "D1")],
        [],
        [(3, 11, None)],
    ]
    assert client.post("/tag", json={"texts": []}).json() == {"documents": []}
    assert client.get("/health").json() == {"status": "ok"}


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ('{"texts": ["secret"', 400, "not valid JSON at character 19"),
        (b'{"texts": ["secret\xff"]}', 400, "parsing the body"),
        ("[" * 100_000, 400, "parsing the body"),
        ("", 422, "body: Field required"),
        ('{"text": "secret"}', 422, "body.texts: Field required"),
        ('{"texts": "secret"}', 422, "valid list"),
        ('{"texts": ["secret", NaN]}', 422, "body.texts.1: Input should be a valid string"),
        ('{"texts": [], "threshold": 1}', 422, "body.threshold"),
        ('{"texts": [], "\\ud800": 1}', 422, "body"),
        (json.dumps({"texts": ["secret"] * (MAX_TEXTS + 1)}), 422, f"at most {MAX_TEXTS}"),
    ],
    ids=range(10),
)
def test_a_malformed_request_is_told_why_without_its_text(client, body, status, cause):
    response = client.post("/tag", content=body, headers=JSON)
    assert response.status_code == status
    assert cause in response.json()["detail"]
    assert "secret" not in response.text


def test_many_unknown_keys_cost_little_more_than_reading_them(client):
    body = json.dumps({f"key{number}": 0 for number in range(20_000)} | {"texts": []})
    tracemalloc.start()
    response = client.post("/tag", content=body, headers=JSON)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (response.status_code, response.json()["detail"][:10]) == (422, "body.key0:")
    assert peak < 20 * len(body)


def test_an_overlong_text_is_refused(client):
    response = client.post("/tag", json={"texts": ["", " " * (LONGEST_TEXT + 1)]})
    assert (response.status_code, "body.texts.1: too long" in response.text) == (413, True)


def test_the_description_shows_the_refusals_that_are_sent():
    app = create_app(MATCHER)
    app.get("/mine")(lambda word: word)
    with running(app) as client:
        description = client.get("/openapi.json").json()
        sent = {("/tag", "post"): client.post("/tag", json={}), ("/mine", "get"): client.get("/mine")}
    schemas = description["components"]["schemas"]
    for (path, method), response in sent.items():
        described = description["paths"][path][method]["responses"][str(response.status_code)]
        name = described["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
        assert schemas[name]["properties"]["detail"]["type"] == "string"
        assert isinstance(response.json()["detail"], str)
    assert {"negated", "uncertain", "other_person"} <= schemas["Entity"]["properties"].keys()
    assert "fields" not in schemas["Entity"]["properties"]


def test_a_form_is_told_to_send_json(client):
    response = client.post("/tag", data={"texts": "aspirin"})
    assert (response.status_code, "Content-Type" in response.text) == (415, True)


def test_an_oversized_request_is_refused_before_its_body_arrives(client):
    with socket.create_connection(("127.0.0.1", client.base_url.port)) as connection:
        connection.sendall(b"POST /tag HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000000\r\n\r\n")
        assert connection.recv(1000).startswith(b"HTTP/1.1 413")


def test_an_oversized_request_of_undeclared_length_is_refused(client):
    response = client.post("/tag", content=(b" " * (MAX_BYTES // 4) for _ in range(5)), headers=JSON)
    assert (response.status_code, f"{MAX_BYTES:,} bytes" in response.text) == (413, True)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9"}, 200),
        ({"Host": "[::1]:9"}, 200),
        ({"Host": "localhost:9", "Origin": "http://localhost:9", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "localhost.other.example"}, 403),
        ({"Host": "other.example", "Origin": "http://other.example"}, 403),
        ({"Host": "localhost:9", "Origin": "http://localhost:10"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ],
)
def test_only_this_machine_and_its_own_pages_are_answered(client, headers, status):
    assert client.post("/tag", json={"texts": ["a"]}, headers=headers).status_code == status
    assert client.get("/openapi.json", headers=headers).status_code == status


def test_a_link_from_another_site_opens_but_a_frame_does_not(client):
    link = client.get("/docs", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"})
    frame = client.get("/docs", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"})
    assert (link.status_code, link.headers["X-Frame-Options"], frame.status_code) == (200, "DENY", 403)


def test_the_docs_page_needs_nothing_from_outside(client):
    links = re.findall(r'(?:src|href)="([^"]+)"', client.get("/docs").text)
    assert len(links) >= 2
    assert all(re.match("/[^/]", link) and client.get(link).status_code == 200 for link in links)
    schemas = client.get("/openapi.json").json()["components"]["schemas"]
    assert {"start", "end", "label"} <= set(schemas["Entity"]["required"])


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "server.example"])
@pytest.mark.parametrize("token", [None, ""])
def test_any_address_but_loopback_needs_a_token(host, token):
    with pytest.raises(lexspan.LexspanError, match="LEXSPAN_TOKEN"):
        create_app(MATCHER, host=host, token=token)


def test_a_token_guards_every_route_but_the_health_check_and_the_docs():
    app = create_app(MATCHER, host="server.example", token="s3cret")
    app.get("/docs-of-mine")(lambda: "private")
    with running(app) as client:
        client.headers["Host"] = "server.example"
        for given, status in [("Bearer s3cret", 200), ("Bearer s3cre", 401), ("s3cret", 401), (b"\xe9", 401)]:
            response = client.post("/tag", json={"texts": ["a"]}, headers={"Authorization": given})
            assert response.status_code == status
        paths = ["/health", "/docs", "/docs/static/swagger-ui.css", "/openapi.json", "/docs-of-mine"]
        assert [client.get(path).status_code for path in paths] == [200, 200, 200, 200, 401]


def test_a_fault_is_logged_without_the_text(caplog):
    app = create_app(MATCHER)
    app.get("/fault")(lambda text: {}[text])
    with running(app) as client:
        assert client.get("/fault", params={"text": "confidential"}).status_code == 500
    assert "KeyError" in caplog.text
    assert "confidential" not in caplog.text


def test_32_clients_each_get_their_own_answers(client):
    def ask(number):
        response = post(client.base_url.join("/tag"), {"texts": [" " * number + "aspirin"]})
        return response.json()["documents"][0]["entities"][0]["start"]

    with ThreadPoolExecutor(32) as clients:
        assert list(clients.map(ask, range(160))) == list(range(160))


def test_requests_share_a_batch_but_not_a_failure():
    texts = ["aspirin"] * 8 + ["bad"] + ["aspirin"] * 7
    batches, arrivals, all_arrived = [], [], threading.Event()

    class Choosy:
        def pipe(self, texts):
            batches.append(texts)
            assert all_arrived.wait(60)
            time.sleep(0.05)
            if "bad" in texts:
                raise lexspan.LexspanError("It is bad.")
            return MATCHER.pipe(texts)

    async def counting_arrivals(scope, receive, send):
        arrivals.append(scope)
        if len(arrivals) == len(texts):
            all_arrived.set()
        await app(scope, receive, send)

    app = create_app(Choosy())
    with listening(counting_arrivals) as url, ThreadPoolExecutor(len(texts)) as clients:
        answers = list(clients.map(lambda text: post(f"{url}/tag", {"texts": [text]}), texts))
    assert [answer.status_code for answer in answers] == [400 if text == "bad" else 200 for text in texts]
    assert max(map(len, batches)) > 1


def test_a_port_in_use_gets_a_message(client):
    with pytest.raises(lexspan.LexspanError, match="another --port"):
        serve(create_app(MATCHER), "127.0.0.1", client.base_url.port, print)


@contextmanager
def command(model, *options):
    """`lexspan serve` in its own process, and its address."""
    code = "import sys, lexspan.cli as c, lexspan.server.listen as s; s.GRACE = 1; sys.exit(c.main())"
    words = [sys.executable, "-c", code, "serve", model, "--port", "0", *options]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            yield server, ("127.0.0.1", int(re.search(r"127\.0\.0\.1:(\d+)", server.stdout.readline())[1]))
        finally:
            server.kill()


def ask(address, body, **options):
    return post("http://{}:{}/tag".format(*address), body, **options).json()


def test_the_command_serves_a_model_logs_no_text_and_stops_for_a_stalled_client_too(model):
    text = "Confidential: aspirin eased the migraine."
    with command(model) as (server, address), socket.create_connection(address) as stalled:
        stalled.sendall(b"POST /tag HTTP/1.1\r\nHost: localhost\r\nContent-Length: 90\r\n\r\n{")
        answer = ask(address, {"texts": [text]}, params={"q": text})
        ask(address, {"texts": text})
        with socket.create_connection(address, timeout=60) as endless:
            endless.sendall(b"GET /health HTTP/1.1\r\nCookie: ".ljust(MAX_HEAD_BYTES + 1, b"x"))
            assert endless.recv(1000).startswith(b"HTTP/1.1 400")
        server.terminate()
        log = server.communicate(timeout=60)[0]
    assert "Confidential" not in log
    assert "Traceback" not in log
    served = [lexspan.Entity(**entity) for entity in answer["documents"][0]["entities"]]
    assert served == lexspan.load(model)(text) != []


def test_workers_answer_alike_are_replaced_and_end_with_the_server(model):
    def workers():
        return [p for p in psutil.Process(server.pid).children() if "spawn_main" in str(p.cmdline())]

    request = {"texts": ["Aspirin eased the migraine."]}
    with command(model, "--workers", "2") as (server, address):
        first = ask(address, request)
        doomed, survivor = workers()
        doomed.kill()
        assert "Another takes its place" in server.stdout.readline()
        assert [ask(address, request) for _ in range(20)] == [first] * 20
        with pytest.raises(lexspan.LexspanError, match="another --port"):
            serve_in_workers(dict, *address, print, 2)
        last = workers()
        assert (len(last), survivor in last, doomed in last) == (2, True, False)
        server.terminate()
        server.wait(60)
    assert not psutil.wait_procs(last, timeout=60)[1]
    assert first["documents"][0]["entities"]
