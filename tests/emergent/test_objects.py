import pytest

import duologue
from duologue.errors import InputError
from duologue.learn.emergent.objects import Subject, find_objects


def objects_of(domain, seed=0, **subject):
    return find_objects(duologue.load_domain(domain), Subject(**subject), seed, None)


def test_shapes_is_the_papers_world_and_each_seed_splits_it_anew():
    first, second = objects_of("shapes"), objects_of("shapes", seed=1)
    assert (first.columns, first.sizes) == (["colour", "shape", "style"], [4, 4, 4])
    assert (len(first.seen), len(first.unseen)) == (51, 13)
    assert (first.held_out != second.held_out).any()


def test_shapes_is_also_an_ordinary_domain():
    assert duologue.simulate("shapes", "agenda", "rule", 200, threads=1).success > 0.98


def test_equal_rows_are_one_object_so_none_is_both_seen_and_unseen(plants):
    objects = objects_of(plants)
    assert len(objects.cells) == 19 and ("light", "unknown") in objects.values
    assert not {*map(tuple, objects.seen)} & {*map(tuple, objects.unseen)}


def test_columns_are_named_in_any_case_and_find_their_service():
    assert objects_of("shapes", columns=" Style, COLOUR,style,").columns == ["style", "colour"]
    hotels = objects_of("trips", service="Hotel")
    assert objects_of("trips", columns=",".join(hotels.columns)).service == "hotel"


@pytest.mark.parametrize(
    ("subject", "message"),
    [
        ({"columns": "area,prize"}, "did you mean 'price'"),
        ({"columns": "area,phone"}, "phone has 58 distinct values"),
        ({"columns": "area"}, "needs 2 to 8 columns"),
        ({"columns": "price,wifi"}, "only 6 rows that differ"),
        ({"service": "bar"}, "no service with a table named 'bar'"),
    ],
)
def test_a_table_that_cannot_be_played_is_refused_with_the_cause(subject, message):
    with pytest.raises(InputError, match=message):
        objects_of("cafes", **subject)
