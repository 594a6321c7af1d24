import pytest


@pytest.fixture
def mleak(mleak, package_folder):
    mleak.variables["PYTHONPATH"] = package_folder
    return mleak
