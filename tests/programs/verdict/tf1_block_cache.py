"""Reachable native growth. The read cache behind remote GFile allocates a whole block
per file and charges only the bytes fetched; built by GCC 5.4 it never gives the rest back.
This drives the real class in the TensorFlow binary with a fetcher of local files: no URL,
no network. Blocks are 8 MiB here, to stay small. The twin turns the cache off. Needs g++
once.

Needs: tf1
Expect: leak heap
Native: RamFileBlockCache
Usage: tf1_block_cache.py [fixed]
"""

import ctypes
import os
import subprocess
import sys
import tempfile

import tensorflow as tf

N = 40
FIXED = "fixed" in sys.argv

DRIVER = r"""
#include <cstdio>
#include <cstring>
#include "tensorflow/core/platform/cloud/ram_file_block_cache.h"
using namespace tensorflow;
static Status from_disk(const string& path, size_t at, size_t n, char* out, size_t* got) {
  FILE* f = fopen(path.c_str(), "rb");
  fseek(f, at, SEEK_SET);
  *got = fread(out, 1, n, f);
  fclose(f);
  return Status::OK();
}
static RamFileBlockCache* cache;
extern "C" void cache_open(size_t block, size_t limit) {
  RamFileBlockCache::BlockFetcher fetch = from_disk;
#if !_GLIBCXX_USE_CXX11_ABI  // the GCC 4.8 build calls std::function with arguments by value
  Status (*old_abi)(void*, const string&, size_t, size_t, char*, size_t*) =
      [](void*, const string& p, size_t a, size_t n, char* o, size_t* g) {
        return from_disk(p, a, n, o, g);
      };
  memcpy((char*)&fetch + 24, &old_abi, sizeof old_abi);
#endif
  cache = new RamFileBlockCache(block, limit, 0, fetch);
}
extern "C" int cache_read(const char* path) {
  char buf[1000];
  size_t got = 0;
  return cache->Read(path, 0, sizeof buf, buf, &got).ok() ? got : -1;
}
extern "C" int cache_charged() { return cache->CacheSize(); }
"""
so = os.path.join(tempfile.gettempdir(), "block_cache_driver_%d%d.so" % sys.version_info[:2])
if not os.path.exists(so):
    core = os.path.join(tf.sysconfig.get_lib(), "python", "_pywrap_tensorflow_internal.so")
    subprocess.run(
        ["g++", "-w", "-std=c++11", "-O1", "-DNDEBUG", "-shared", "-fPIC", "-o", so]
        + tf.sysconfig.get_compile_flags()
        + ["-xc++", "-", "-xnone", core]
        + tf.sysconfig.get_link_flags(),
        input=DRIVER.encode(),
        check=True,
    )
lib = ctypes.CDLL(so)
lib.cache_open(ctypes.c_size_t(8 << 20), ctypes.c_size_t(0 if FIXED else 16 << 20))
with tempfile.TemporaryDirectory() as folder:
    for i in range(N):
        path = os.path.join(folder, "sample%d" % i)
        with open(path, "wb") as f:
            f.write(b"s" * 1000)
        got = lib.cache_read(path.encode())  # culprit
        assert got == 1000
print("bytes the cache thinks it holds:", lib.cache_charged())
