"""A stand-in store that only lists and deletes. Its keys are any sorted sequence, such as a Grid."""

import base64
import bisect
import collections.abc
import hashlib
import urllib.parse
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from stand_ins import Reply, error_reply


class Grid(collections.abc.Sequence):
    """The keys t/DIRECTORY/FILE, without the memory to hold them."""

    def __init__(self, directories, files):
        self.directories, self.files = directories, files

    def __len__(self):
        return self.directories * self.files

    def __getitem__(self, index):
        if index >= len(self):
            raise IndexError
        return f"t/{index // self.files:06}/{index % self.files:06}"


class KeyStore:
    """A rule for a Server. A deleted key is only counted, and is still listed."""

    def __init__(self, keys, page=1000):
        self.keys, self.page = keys, page
        self.listed = self.deleted = 0

    def __call__(self, request):
        if request.method == "GET":
            return self.list(request.query)
        if request.method == "POST":
            return self.delete(request)
        self.deleted += request.method == "DELETE"
        return Reply(204 if request.method == "DELETE" else 404)

    def list(self, query):
        prefix, elements = query["prefix"], []
        index = max(
            bisect.bisect_left(self.keys, prefix),
            bisect.bisect_right(self.keys, query.get("start-after", "")),
            int(query.get("continuation-token", 0)),
        )

        def has_more():
            return index < len(self.keys) and self.keys[index].startswith(prefix)

        while len(elements) < min(self.page, int(query.get("max-keys", 1000))) and has_more():
            key = self.keys[index]
            slash = key.find("/", len(prefix)) if "delimiter" in query else -1
            if slash < 0:
                elements.append(f"<Contents><Key>{key}</Key><Size>{len(key)}</Size></Contents>")
                index += 1
            else:
                elements.append(f"<CommonPrefixes><Prefix>{key[: slash + 1]}</Prefix></CommonPrefixes>")
                index = bisect.bisect_left(self.keys, key[:slash] + chr(ord("/") + 1))
        self.listed += len(elements)
        elements.sort(key=lambda element: element.startswith("<CommonPrefixes>"))
        if has_more():
            elements.append(
                f"<IsTruncated>true</IsTruncated><NextContinuationToken>{index}</NextContinuationToken>"
            )
        return Reply(body=f"<ListBucketResult>{''.join(elements)}</ListBucketResult>".encode())

    def delete(self, request):
        keys = keys_to_delete(request)
        if (
            len(keys) > 1000
            or request.headers["Content-MD5"] != base64.b64encode(hashlib.md5(request.body).digest()).decode()
        ):
            return error_reply(400, "InvalidRequest")
        self.deleted += len(keys)
        return delete_result(keys)


def keys_to_delete(request):
    if request.method == "DELETE":
        return [urllib.parse.unquote(request.target.split("/", 2)[2])]
    return [key.text for key in ElementTree.fromstring(request.body).iter("Key")]


def delete_result(deleted, failed=()):
    elements = [f"<Deleted><Key>{escape(key)}</Key></Deleted>" for key in deleted]
    elements += [f"<Error><Key>{escape(key)}</Key><Code>{code}</Code></Error>" for key, code in failed]
    return Reply(body=f"<DeleteResult>{''.join(elements)}</DeleteResult>".encode())
