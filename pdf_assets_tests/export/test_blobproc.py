"""blobproc's keys."""

import io

from PIL import Image

from pdf_assets_tests.pdfs import text_pdf
from pdf_assets_tests.servers import http_server
from pdf_assets_tests.services.test_grobid import form_of, tei


def test_only_missing_keys_are_written_to_a_folder_or_to_buckets(project, bucket):
    key = project.add("a.pdf", text_pdf("One", "Two"))
    with http_server(lambda request: (form_of(request), request.reply(200, tei("One")))) as url:
        project.process(grobid_url=url)
    stem, out = f"{key[:2]}/{key[2:4]}/{key}", project.folder / "out"
    project.cli("export", "blobproc", "out")
    text, picture = out / f"sandcrawler/text/{stem}.txt", out / f"thumbnail/pdf/{stem}.180px.jpg"
    assert (text.read_text(), (out / f"sandcrawler/grobid/{stem}.tei.xml").read_bytes()) == (
        "One\n\fTwo\n\f",
        tei("One"),
    )
    text.write_text("theirs")
    picture.unlink()
    project.cli("export", "blobproc", "out")
    assert (text.read_text(), Image.open(picture).size) == ("theirs", (180, 300))

    project.cli("export", "blobproc", "s3://")
    stored = bucket.client.get_object(Bucket="thumbnail", Key=f"pdf/{stem}.180px.jpg")
    assert (stored["ContentType"], Image.open(io.BytesIO(stored["Body"].read())).format) == (
        "image/jpeg",
        "JPEG",
    )
    bucket.put(f"p/sandcrawler/text/{stem}.txt", b"theirs")
    project.cli("export", "blobproc", bucket.url("p"))
    sizes = {
        item["Key"]: item["Size"] for item in bucket.client.list_objects_v2(Bucket=bucket.name)["Contents"]
    }
    assert (len(sizes), sizes[f"p/sandcrawler/text/{stem}.txt"]) == (3, 6)
