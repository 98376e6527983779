"""Which documents can be worked on at once."""

from contextlib import ExitStack

import pytest


def give_up():
    raise TimeoutError


def test_a_document_is_locked_but_not_the_others_of_its_partition(project):
    store = project.store.prepare()
    documents = [store.document(f"ab0{number:037x}") for number in range(64)]
    with ExitStack() as held:
        for document in documents:
            held.enter_context(document.locked(give_up))
        with pytest.raises(TimeoutError):
            held.enter_context(store.document(documents[0].content_hash).locked(give_up))
