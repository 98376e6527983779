import pytest
from hypothesis import given
from hypothesis import strategies as st

from pdf_assets.engines.analysis.garbage import judge, lines_in_other_scripts

ENGLISH = "The harbour master reports that the northern breakwater was damaged during the storm. " * 3
SOUND = [
    ENGLISH,
    "Strč prst skrz krk. Příliš žluťoučký kůň úpěl ďábelské ódy a zmrzlina se rozpustila. " * 3,
    "Szczebrzeszyn leży w województwie lubelskim, gdzie chrząszcz brzmi w trzcinie przy brzegu. " * 3,
    "Mae'r llywodraeth wedi cyhoeddi cynllun newydd ar gyfer ysgolion a cholegau yng Nghymru. " * 3,
    "Chính phủ đã công bố kế hoạch mới cho các trường học và bệnh viện trong thành phố. " * 3,
    "Начальник порта сообщает, что северный волнорез был повреждён во время шторма. " * 3,
    "港务局长报告说北部防波堤在风暴中受损修复工作需要数周时间一切船只应当沿航道行驶" * 5,
    "นายท่าเรือรายงานว่าเขื่อนกันคลื่นทางทิศเหนือได้รับความเสียหายระหว่างพายุ" * 5,
    "أفاد مدير الميناء بأن حاجز الأمواج الشمالي تضرر أثناء العاصفة " * 3,
    "Contents" + "." * 200 + "7",
    "\uf0b7 one\n\uf0b7 two\n\uf0b7 three",
    "12.5 13.75 $1,963 (4%) " * 40,
]


@pytest.mark.parametrize("text", SOUND, ids=lambda text: ascii(text[:12]))
def test_good_text_in_any_script(text):
    assert judge(text, "") == "sound"


@pytest.mark.parametrize(
    "text",
    [
        ENGLISH.replace(" ", "") * 2,
        "".join(chr(ord(c) + 1) if c.isalpha() else c for c in ENGLISH),
        "".join(f"(cid:{ord(c)})" for c in ENGLISH),
        ENGLISH.encode("utf-16-le").decode("utf-16-be"),
        "\ufffd\ufffd\ufffd \ufffd\ufffd the",
    ],
    ids=["no spaces", "shifted", "cid", "byte-swapped", "replacement"],
)
def test_garbage(text):
    assert judge(text, "") == "garbage"


def test_a_font_without_a_mapping_is_fine_if_its_codes_are_letters():
    assert judge(ENGLISH, ENGLISH) == "sound"
    assert judge("!\"#$% &'!(", "!\"#$%&'!(") == "garbage"


def test_other_scripts_outlive_a_replacement():
    assert lines_in_other_scripts("Latin\nПорт закрыт\n\ue001\ue002") == ["Порт закрыт"]


@given(st.text(), st.text())
def test_any_text_gets_a_verdict(text, unmapped):
    assert judge(text, unmapped) in ("sound", "patchy", "garbage")
