"""Read one strip of text: Tesseract first, then PP-OCR on the stretches that are in doubt."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from pdf_assets.engines.ocr.boxes import ink_runs
from pdf_assets.engines.ocr.lexicon import lexicon
from pdf_assets.engines.ocr.ppocr import can_write, pp_ocr
from pdf_assets.engines.ocr.presets import Preset
from pdf_assets.engines.ocr.reading import Token, mean_confidence
from pdf_assets.engines.ocr.runtime import Grey
from pdf_assets.engines.ocr.tesseract import tesseract

# Lengths are in units of the strip's height.
_UNREAD_GAP = 1.5
_WORTH_JOINING = 1.5
_NEEDS_CONTEXT = 1.6
_MARGIN = 0.3
_SIDE = 0.2
_MOSTLY = 0.5
_SLACK = 0.5
_KNOWN_BONUS = 25
_PP_OCR_BONUS = 10  # At equal confidence, PP-OCR is right more often.


class StripReader:
    def __init__(self, tessdata: Path, languages: str, preset: Preset) -> None:
        self._preset = preset
        self._lexicon = lexicon(tessdata, languages)
        self._is_all_writable = can_write("".join(self._lexicon.letters))
        self._tesseract = tesseract(tessdata, languages)

    def glance(self, strip: Grey) -> list[Token]:
        """Tesseract's words, with their edges moved to the gaps in the ink."""
        height, runs = strip.shape[0], ink_runs(strip)
        if not runs:
            return []
        # It reads a wide margin as a quotation mark.
        left = max(0, runs[0][0] - round(_SIDE * height))
        tokens = self._tesseract.read(
            strip[:, left : runs[-1][1] + round(_SIDE * height)], self._preset.squeeze
        )
        tokens = [token.moved(left / height) for token in tokens]
        gaps = [(a[1] / height, b[0] / height) for a, b in pairwise(runs)]
        for n, (word, following) in enumerate(pairwise(tokens)):
            near = [gap for gap in gaps if gap[1] > word.end - _SLACK and gap[0] < following.start + _SLACK]
            if near := [gap for gap in near if tokens[n].start < gap[0] and gap[1] < following.end]:
                end, start = max(near, key=lambda gap: gap[1] - gap[0])
                tokens[n], tokens[n + 1] = tokens[n]._replace(end=end), following._replace(start=start)
        return tokens

    def study(self, strip: Grey, characters: int = 0) -> list[Token]:
        return pp_ocr(self._lexicon, self._preset.second_px).read(strip, characters)

    def read(self, strip: Grey) -> list[Token]:
        if self._is_all_writable and strip.shape[1] < self._preset.min_aspect * strip.shape[0]:
            return self.study(strip)
        first, height = self.glance(strip), strip.shape[0]
        if not all(can_write(token.text) for token in first if token.confidence > 30):
            return first
        second = []
        for start, end in self._doubtful_stretches(first, strip.shape[1] / height):
            characters = sum(len(t.text) + 1 for t in first if start <= (t.start + t.end) / 2 <= end)
            found = self.study(strip[:, int(start * height) : int(end * height) + 1], characters)
            second += [token.moved(start) for token in found]
            first = [
                t._replace(confidence=t.confidence - 20) if _is_unseen(t, start, end, second) else t
                for t in first
            ]
        if not second and mean_confidence(first) > 50:
            return first
        return [token for rivals in _overlapping(first, second) for token in self._choose(rivals)]

    def _doubtful_stretches(self, tokens: list[Token], length: float) -> list[tuple[float, float]]:
        """What lies between trusted words, wherever that holds another word or room for one."""
        trusted = [(token.start, token.end) for token in tokens if self._is_trusted(token)]
        doubted = [(token.start + token.end) / 2 for token in tokens if not self._is_trusted(token)]
        stretches: list[tuple[float, float]] = []
        for (_, start), (end, _) in pairwise([(0.0, 0.0), *trusted, (length, length)]):
            if end - start > _UNREAD_GAP or not tokens or any(start < middle < end for middle in doubted):
                # Alone, an I could as well be a 1, so a short word is read with a neighbour.
                if end - start < _NEEDS_CONTEXT and end < length:
                    end = next((edge for edge, _ in trusted if edge > end), length)
                elif end - start < _NEEDS_CONTEXT:
                    start = max((edge for _, edge in trusted if edge < start), default=0)
                if stretches and start - stretches[-1][1] < _WORTH_JOINING:
                    start = stretches.pop()[0]
                stretches.append((start, end))
        return [(0, length)] if sum(end - start for start, end in stretches) > _MOSTLY * length else stretches

    def _is_trusted(self, token: Token) -> bool:
        if token.text.startswith(("‘", "|", "_")):  # More often the remains of a rule.
            return False
        if sum(map(str.isalpha, token.text)) < 3:
            return token.confidence >= self._preset.trust_number
        return token.confidence >= (
            self._preset.trust_known if self._is_known(token) else self._preset.trust_unknown
        )

    def _is_known(self, token: Token) -> bool:
        return self._lexicon.knows(token.text)

    def _choose(self, rivals: list[Token]) -> list[Token]:
        first, second = (
            [token for token in rivals if token.engine == name] for name in ("tesseract", "pp-ocr")
        )
        if not second:
            return [token for token in first if token.confidence > 40 or self._is_trusted(token)]
        if not first:
            return [token for token in second if token.confidence > (60 if len(token.text) > 1 else 98)]
        if [token.text for token in first] == [token.text for token in second]:
            # Tesseract's boxes are the tighter.
            return [
                a._replace(confidence=max(a.confidence, b.confidence))
                for a, b in zip(first, second, strict=True)
            ]
        return first if self._merit(first) > self._merit(second) + _PP_OCR_BONUS else second

    def _merit(self, tokens: list[Token]) -> float:
        # The word lists hold nearly every pair of letters, so knowing one says little.
        bonus = (_KNOWN_BONUS * (len(token.text) > 2 and self._is_known(token)) for token in tokens)
        return mean_confidence(
            [t._replace(confidence=t.confidence + b) for t, b in zip(tokens, bonus, strict=True)]
        )


def _is_unseen(token: Token, start: float, end: float, second: list[Token]) -> bool:
    """Whether PP-OCR looked where Tesseract read this, and found nothing."""
    is_within = start <= (token.start + token.end) / 2 <= end
    return is_within and not any(other.start < token.end and token.start < other.end for other in second)


def _overlapping(first: list[Token], second: list[Token]) -> Iterator[list[Token]]:
    """Both readings, cut wherever neither has a word, from left to right."""
    group: list[Token] = []
    for token in sorted(first + second, key=lambda token: token.start):
        reach = max((other.end for other in group if other.engine != token.engine), default=0)
        if group and min(reach, token.end) - token.start < min(_MARGIN, (token.end - token.start) / 3):
            yield group
            group = []
        group.append(token)
    if group:
        yield group
