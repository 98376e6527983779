"""Stages that misbehave where a page's text tells them to. Workers import them from here."""

import errno
import os
import signal
import time
from pathlib import Path

from pdf_assets.engines.pdf.text import layer_text
from pdf_assets.pipeline.registry import STAGES
from pdf_assets.stages.dates import dates
from pdf_assets.stages.ocr import Ocr
from pdf_assets.stages.raw_pdf import RawPdf
from pdf_assets.stages.text import Text
from pdf_assets.stages.thumbnails import Thumbnails


def misbehave(order, folder):
    if order == "crash":
        os.kill(os.getpid(), signal.SIGSEGV)
    elif order == "crash once" and not (folder / "crashed").exists():
        (folder / "crashed").touch()
        os.kill(os.getpid(), signal.SIGKILL)
    elif order == "hiccup twice" and len(list(folder.glob("hiccup*"))) < 2:
        (folder / f"hiccup{time.time()}").touch()
        raise ConnectionResetError
    elif order == "hang":
        time.sleep(1000)
    elif order == "grow":
        hoard = b"x" * (600 << 20)
        time.sleep(len(hoard))
    elif order == "raise":
        raise ValueError("a bug\nof two lines")
    elif order == "disk full":
        raise OSError(errno.ENOSPC, "No space left on device")


class FaultyThumbnails(Thumbnails):
    def process(self, page):
        misbehave(layer_text(page), Path(self.job.document.location()))
        return super().process(page)


class FaultyRawPdf(RawPdf):
    def run(self):
        misbehave(self.job.document.original.name, Path(self.job.document.location()))
        return super().run()


class StuckOcr(Ocr):
    def process(self, page):
        misbehave("hang" if page.number == 1 else "", None)
        return super().process(page)


class NewerText(Text):
    version = "newer"


class ShoutingText(NewerText):
    def process(self, page):
        product = super().process(page)
        return type(product)(product.data.replace(b"quiet", b"LOUD"), product.facts)


class NewerDates(dates.stage):
    version = "newer"


def graph_with(replacement):
    return [replacement if stage.name == replacement.name else stage for stage in STAGES]
