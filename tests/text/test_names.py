import pytest

from lexspan.text.names import name_key

SAME = [
    ("en", "infección", "Infecciones"),
    ("es", "infección urinaria", "infecciones urinarias"),
    ("ru", "таблетка", "таблеток"),
    ("de", "Kopfschmerz", "Kopfschmerzen"),
    ("en", "Crohn's disease", "crohn diseases"),
    ("en", "haemolytic anaemias", "hemolytic-anemia"),
    ("en", "type II diabetes", "Type 2 diabetes"),
    ("en", "TNF-α", "TNF alpha"),
    ("en", "head & neck", "head and neck"),
    ("en", "SSRI", "SSRIs"),
    ("en", "U.S.A.", "USA"),
    ("en", "Velcro®", "velcro"),
    *[
        ("en", *pair.split("/"))
        for pair in "virus/viruses psychosis/psychoses allergy/allergies headache/headaches mouse/mice "  # noqa: SIM905
        "bacterium/bacteria glass/glasses bus/buses dose/doses kinase/kinases menu/menus box/boxes "
        "tomato/tomatoes calorie/calories tumour/tumors fibre/fibers quinolone/quinolones drop/drops "
        "microfibre/microfibers sulphate/sulfates".split()
    ],
]
DIFFERENT = "WAS/was rat/rate new/news año/ano té/te human/humane Rh-/Rh 2.5%/25% car/cares four/for"


@pytest.mark.parametrize(("language", "one", "other"), SAME)
def test_spellings_of_a_name_share_a_key(language, one, other):
    assert name_key(one, language) == name_key(other, language)


@pytest.mark.parametrize("pair", DIFFERENT.split())
def test_other_names_do_not(pair):
    one, other = pair.split("/")
    assert name_key(one) != name_key(other)


def test_a_stem_does_not_join_words_that_the_dictionary_parts():
    assert name_key("hijo", "es") != name_key("hija", "es")
