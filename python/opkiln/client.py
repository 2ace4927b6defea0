"""A thin client of the gRPC API. proto/opkiln/v1/service.proto documents each call."""

from __future__ import annotations

import contextlib
import hashlib
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import grpc

from opkiln._files import AnyPath, payloads_of, unpack
from opkiln.errors import Error, ServerError, ServerWarning
from opkiln.v1 import builds_pb2, members_pb2, service_pb2_grpc, usage_pb2

Optimization = Literal["none", "extended", "all"]
Runtime = Literal["onnxruntime", "opkiln"]
Grouping = Literal["operator", "type", "product", "model"]

_LOOPBACK = ("127.", "localhost:", "[::1]")


def _setting(given: AnyPath | None, variable: str) -> str:
    return os.environ.get(variable, "") if given is None else os.fspath(given)


def _export_options(
    ort_version: str, optimization: Optimization | None, global_types: Sequence[str], no_types: bool
) -> usage_pb2.ExportOptions:
    return usage_pb2.ExportOptions(
        ort_version=ort_version,
        ort_optimization=f"ORT_OPTIMIZATION_{optimization or 'unspecified'}".upper(),
        global_types=global_types,
        no_types=no_types,
    )


def _text_of(export: usage_pb2.ExportResponse) -> str:
    for warning in export.warnings:
        warnings.warn(warning, ServerWarning, stacklevel=3)
    return export.text.decode()


@contextlib.contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except grpc.RpcError as error:
        raise ServerError(error.details(), error.code().name) from None


class Client:
    """A connection to a server, for any number of threads.

    What is not given comes from the command's variables: OPKILN_SERVER, OPKILN_TOKEN, OPKILN_TLS,
    OPKILN_TLS_CA, OPKILN_TLS_CERT and OPKILN_TLS_KEY. `timeout` is in seconds, for each call.
    """

    def __init__(
        self,
        address: str | None = None,
        *,
        token: str | None = None,
        tls: bool | None = None,
        tls_ca: AnyPath | None = None,
        tls_cert: AnyPath | None = None,
        tls_key: AnyPath | None = None,
        timeout: float = 3600,
    ) -> None:
        address = _setting(address, "OPKILN_SERVER") or "127.0.0.1:7410"
        token = _setting(token, "OPKILN_TOKEN").strip()
        if tls is None:
            tls = os.environ.get("OPKILN_TLS", "").lower() not in ("", "0", "false", "no", "off")
        files = [_setting(tls_ca, "OPKILN_TLS_CA"), _setting(tls_key, "OPKILN_TLS_KEY")]
        files.append(_setting(tls_cert, "OPKILN_TLS_CERT"))
        options = [
            ("grpc.max_receive_message_length", -1),
            ("grpc.keepalive_time_ms", 30_000),  # A ping finds a server that vanished during a long build.
            ("grpc.http2.max_pings_without_data", 0),
            ("grpc.enable_http_proxy", int(not address.startswith(_LOOPBACK))),
        ]
        if tls or any(files):
            files[0] = files[0] or os.environ.get("SSL_CERT_FILE", "")
            credentials = grpc.ssl_channel_credentials(
                *(Path(it).read_bytes() if it else None for it in files)
            )
            self._channel = grpc.secure_channel(address, credentials, options)
        else:
            self._channel = grpc.insecure_channel(address, options)
        self._stub = service_pb2_grpc.OpkilnStub(self._channel)
        self._options = {
            "timeout": timeout,
            "metadata": [("authorization", f"Bearer {token}")] if token else [],
        }

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def call(self, method: str, request: Any) -> Any:
        """Any call of the API that has one answer, such as "ListProducts", with a message of `opkiln.v1`."""
        with _refusals():
            return getattr(self._stub, method)(request, **self._options)

    def upload(
        self,
        product: str,
        *paths: AnyPath,
        no_weights: bool = False,
        sync: bool = False,
        author: str | None = None,
        labels: Mapping[str, str] | None = None,
    ) -> members_pb2.ChangeResponse:
        """Adds or replaces members from files and folders, all or none."""
        attribution = {
            "author": _setting(author, "OPKILN_AUTHOR") or os.environ.get("USER", ""),
            "labels": [f"{key}={value}" for key, value in (labels or {}).items()],
        }
        header = {"product": product, "sync": sync, "attribution": attribution}
        answer: members_pb2.ChangeResponse = self._send(
            "Upload", members_pb2.UploadRequest, product, header, paths, no_weights
        )
        return answer

    def check(
        self,
        subject: str,
        *paths: AnyPath,
        live_releases: bool = False,
        runtime: Runtime | None = None,
        target: str = "",
        ort_version: str = "",
        no_weights: bool = False,
    ) -> usage_pb2.CheckResponse:
        """Whether models fit a product, its live releases, or "PRODUCT@NAME". It stores nothing."""
        header = {
            "live_releases_of" if live_releases else "release" if "@" in subject else "product": subject,
            "runtime": f"RUNTIME_{runtime or 'unspecified'}".upper(),
            "target": target,
            "ort_version": ort_version,
        }
        answer: usage_pb2.CheckResponse = self._send(
            "Check", usage_pb2.CheckRequest, subject.split("@")[0], header, paths, no_weights
        )
        return answer

    def usage(
        self, *products: str, domain: str = "", op: str = "", type: str = "", by: Sequence[Grouping] = ()
    ) -> list[usage_pb2.UsageResponse.Row]:
        """Counts the operators and types of some products, or of the fleet."""
        groups = [f"GROUPING_{it.upper()}" for it in by]
        request = usage_pb2.UsageRequest(products=products, domain=domain, op=op, type=type, group_by=groups)
        return list(self.call("GetUsage", request).rows)

    def config(
        self,
        *subjects: str,
        ort_version: str = "",
        ort_optimization: Optimization | None = None,
        global_types: Sequence[str] = (),
        no_types: bool = False,
    ) -> str:
        """ONNX Runtime's config for some products, for "PRODUCT@NAME", or with neither for the fleet."""
        options = _export_options(ort_version, ort_optimization, global_types, no_types)
        return _text_of(self.call("GetConfig", self._export_request(subjects, options)))

    def header(
        self,
        *subjects: str,
        runtime: Runtime = "onnxruntime",
        ort_version: str = "",
        ort_optimization: Optimization | None = None,
        global_types: Sequence[str] = (),
    ) -> str:
        """The type header that goes with that config, or our own library's."""
        source = self._export_request(
            subjects, _export_options(ort_version, ort_optimization, global_types, False)
        )
        request = usage_pb2.HeaderRequest(source=source, runtime=f"RUNTIME_{runtime.upper()}")
        return _text_of(self.call("GetHeader", request))

    def build(
        self, subject: str, folder: AnyPath, *, target: str = "", **options: Any
    ) -> builds_pb2.Manifest:
        """Unpacks the bundle of a product, which is built if need be, or of "PRODUCT@NAME".

        `options` are further fields of the API's BuildRequest.
        """
        request = builds_pb2.DownloadRequest()
        if "@" in subject:
            request.released.CopyFrom(request.Released(release=subject, target=target, **options))
        else:
            request.build.CopyFrom(builds_pb2.BuildRequest(product=subject, target=target, **options))
        with _refusals():
            if request.HasField("build"):
                # Its progress keeps a proxy from taking the wait for silence.
                key = builds_pb2.BuildKey(key=self.call("StartBuild", request.build).key)
                for _ in self._stub.WatchBuild(key, **self._options):
                    pass
            parts: list[builds_pb2.DownloadResponse] = list(self._stub.Download(request, **self._options))
        archive = b"".join(part.data for part in parts)
        if not parts or hashlib.sha256(archive).hexdigest() != parts[0].digest:
            raise ServerError("the download does not match its digest", "DATA_LOSS")
        unpack(archive, Path(folder))
        return parts[0].manifest

    @staticmethod
    def _export_request(subjects: Sequence[str], options: usage_pb2.ExportOptions) -> usage_pb2.ExportRequest:
        if len(subjects) == 1 and "@" in subjects[0]:
            return usage_pb2.ExportRequest(release=subjects[0], options=options)
        return usage_pb2.ExportRequest(products=subjects, options=options)

    def _send(
        self,
        method: str,
        request_type: Any,
        product: str,
        header: Mapping[str, Any],
        paths: Sequence[AnyPath],
        no_weights: bool,
    ) -> Any:
        payloads = payloads_of(paths, no_weights)
        by_digest = {it.digest: it for it in payloads}
        members = [{"name": it.name, "digest": it.digest, "size": it.size} for it in payloads]
        # gRPC would hide an error that the iterator raises, so the header is made here.
        first = request_type(header={**header, "members": members})

        def attempt() -> Any:
            question = members_pb2.FindMissingFilesRequest(product=product, digests=by_digest)
            answer = self.call("FindMissingFiles", question)
            missing = [by_digest[digest] for digest in answer.digests]
            for it in missing if answer.refuses_weights and not no_weights else []:
                if it.path.suffix.lower() != ".config":
                    raise Error(f"{it.path}: this server takes no weights; pass no_weights=True")

            def parts() -> Iterator[Any]:
                yield first
                for it in missing:
                    for chunk in it.chunks():
                        yield request_type(chunk={"digest": it.digest, "data": chunk})

            return self.call(method, parts())

        try:
            return attempt()
        except ServerError as error:
            if error.code != "ABORTED":
                raise
        return attempt()  # The server collected a file between the question and the upload.
