import numpy
from inspector import check, count, edges, ids, named, targets


@check
def buffers_bases_and_objects():
    numbers = numpy.zeros((30, 40))
    assert numbers.ctypes.data in targets(edges(numbers), "data") and count(numbers) == -1
    assert not targets(edges(numbers), "index", "field", "attribute")
    view = numbers[:2]
    assert named(edges(view), "attribute") == ids(base=numbers)
    assert numbers.ctypes.data not in targets(edges(view), "data")
    objects = numpy.array([object() for _ in range(12)], dtype=object).reshape(3, 4).copy()
    assert named(edges(objects), "index") == dict(enumerate(map(id, objects.flat))) and count(objects) == 12
    assert not targets(edges(objects[::2]), "index")
