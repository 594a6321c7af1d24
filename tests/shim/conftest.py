from snapshot_support import no_copies, puppet, readers, start, stub_installation  # noqa: F401
