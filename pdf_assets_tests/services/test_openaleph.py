"""The feed to OpenAleph on real Postgres, read back by followthemoney-store and a Procrastinate worker."""

import json
import os
import uuid

import pytest
import sqlalchemy

from pdf_assets import Settings
from pdf_assets.engines.services.openaleph import feed
from pdf_assets_tests import pdfs, servers
from pdf_assets_tests.convert.files import mail, zip_of
from pdf_assets_tests.project import ROOT

pytestmark = pytest.mark.slow

PYTHON = ROOT / ".tools" / "ftm" / "bin" / "python"
QUEUE = """
import json, sys, procrastinate
app = procrastinate.App(connector=procrastinate.PsycopgConnector(conninfo=sys.argv[1]))
"""
CREATE = f"{QUEUE}\nwith app.open():\n    app.schema_manager.apply_schema()"
# Prints the merged entities of each task, loaded by id as OpenAleph's worker does.
WORK = f"""{QUEUE}
from ftmstore import get_dataset

@app.task(name="ftm_analyze.tasks.analyze")
def analyze(queue, task, dataset, payload):
    store = get_dataset(dataset, database_uri=sys.argv[2].replace("://", "+psycopg2://"))
    for entity in store.iterate([stub["id"] for stub in payload["entities"]]):
        print(json.dumps(entity.to_dict()))

app.run_worker(queues=["analyze"], wait=False)
"""


@pytest.fixture(scope="module")
def server():
    if not PYTHON.with_name("procrastinate").exists():
        pytest.skip("procrastinate is not installed; `make test` installs it")
    with servers.postgres() as url:
        yield url


def query(url, statement):
    options = {"poolclass": sqlalchemy.NullPool, "isolation_level": "AUTOCOMMIT"}
    address = sqlalchemy.make_url(url).set(drivername="postgresql+psycopg2")
    with sqlalchemy.create_engine(address, **options).connect() as connection:
        result = connection.execute(sqlalchemy.text(statement))
        return result.all() if result.returns_rows else None


def new_database(server):
    query(server, f"CREATE DATABASE {(name := f'd{uuid.uuid4().hex}')}")
    return f"{server.replace('+psycopg2', '')}/{name}"


@pytest.fixture
def database(server):
    url = new_database(server)
    os.environ.update(PDF_ASSETS_OPENALEPH_DATABASE_URL=url, PDF_ASSETS_OPENALEPH_DATASET="Harbour-1")
    return url


def analyzed(project, queue, store):
    entities = map(json.loads, project.run(PYTHON, "-c", WORK, queue, store).stdout.splitlines())
    return sorted(entities, key=lambda entity: entity["properties"]["fileName"])


def test_the_store_gets_the_exports_fragments_and_each_task_once(project, database):
    project.run(PYTHON, "-c", CREATE, database)
    os.environ["PDF_ASSETS_OPENALEPH_NAMESPACE"] = "harbour"
    project.add("box/all.zip", zip_of({"deep/a.pdf": pdfs.text_pdf("Walrus", "Narwhal")}))
    project.add("locked.pdf", pdfs.locked_pdf())
    project.add("scan.pdf", pdfs.scan_pdf("Harbour office"))
    project.cli("ingest", "in", "--no-ocr", code=3)
    assert query(database, "SELECT count(*) FROM procrastinate_jobs") == [(0,)]
    project.cli("ingest", code=3)

    options = ("--dataset", "Harbour-1", "--namespace", "harbour", "--fragments")
    exported = map(json.loads, project.cli("export", "ftm", *options).stdout.splitlines())
    wanted = {(e.pop("id"), e.pop("fragment")): e for e in exported if e.pop("origin") == "ingest"}
    rows = query(database, "SELECT id, fragment, entity FROM ftm_harbour_1")
    assert {(key, fragment): entity for key, fragment, entity in rows} == wanted

    paper, box, locked, scan = (entity["properties"] for entity in analyzed(project, database, database))
    assert (sorted(paper["indexText"]), len(paper["ancestors"])) == (["Narwhal", "Walrus"], 3)
    assert (box["fileName"], scan["indexText"]) == (["all.zip"], ["Harbour office"])
    assert locked["processingStatus"] == ["failure"]

    project.cli("ingest", "--force", "--select", "openaleph", code=3)
    assert query(database, "SELECT status::text, count(*) FROM procrastinate_jobs GROUP BY 1") == [
        ("succeeded", 4)
    ]


def test_a_queue_that_fails_is_named_and_the_next_run_goes_on(project, database, server):
    key = project.add("a.pdf", pdfs.text_pdf("Walrus"))
    project.process(retries=0)
    result = project.store.document(key).results()["openaleph"]
    assert ("procrastinate_jobs" in result.error, result.is_lasting) == (True, False)
    assert query(database, "SELECT to_regclass('ftm_harbour_1')") == [(None,)]

    queue = new_database(server)
    project.process(retries=0, openaleph_queue_url=queue)
    assert "openaleph_queue_url" in project.store.document(key).results()["openaleph"].error
    project.run(PYTHON, "-c", CREATE, queue)
    for _ in range(2):
        project.process(selected=["openaleph"], force=True, openaleph_queue_url=queue)
    assert [entity["properties"]["indexText"] for entity in analyzed(project, queue, database)] == [
        ["Walrus"]
    ]


def test_people_keep_each_spelling(project, database, office):
    project.run(PYTHON, "-c", CREATE, database)
    for name in ("Ann Lee", "A. Lee"):
        project.add(f"{name}.eml", mail("Plans", From=f'"{name}" <ann@example.org>'))
    project.process(selected=["openaleph"])
    ann = """SELECT id, entity#>>'{properties,name,0}' FROM ftm_harbour_1
             WHERE entity#>>'{properties,email,0}' = 'ann@example.org' ORDER BY 2"""
    (first, short), (second, long) = query(database, ann)
    assert (first == second, {short, long}) == (True, {"A. Lee", "Ann Lee"})


def test_text_stays_text_and_an_owned_document_stays_here(project, database):
    project.run(PYTHON, "-c", CREATE, database)
    text = "a\0b \\u0000 \\\0 '; --:name %s"
    fragment = {"id": "1", "origin": "ingest", "fragment": "default", "schema": "Page"}
    feed(Settings(), [fragment | {"properties": {"bodyText": [text]}}])
    document = project.store.document(project.add("a.pdf", pdfs.text_pdf("Sealed")))
    project.archive()
    [source] = document.sources()
    document.remove_source(source)
    document.add_source(source.model_copy(update={"owner": "ann"}))
    project.cli("ingest")
    stored = query(database, "SELECT entity#>>'{properties,bodyText,0}' FROM ftm_harbour_1")
    assert stored == [(text.replace("\0", ""),)]


def test_it_is_off_until_it_is_set_and_then_needs_a_dataset(project):
    project.add("a.pdf", pdfs.text_pdf("Walrus"))
    assert "openaleph_database_url" in project.cli("ingest", "in", "--select", "openaleph", code=2).stderr
    environment = {"PDF_ASSETS_OPENALEPH_DATABASE_URL": "postgresql://127.0.0.1:9/none"}
    assert "openaleph_dataset" in project.cli("ingest", "in", code=2, env=environment).stderr
