import pytest


@pytest.fixture
def prefix(request):
    return request.config.option.prefix.resolve()


@pytest.fixture
def mleak(mleak, prefix):
    mleak.variables["PYTHONPATH"] = prefix / "lib/python"
    return mleak
