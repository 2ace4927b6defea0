"""A thin client of the gRPC API. proto/opkiln/v1/service.proto documents each call."""

from __future__ import annotations

import hashlib
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from opkiln import _settings
from opkiln._bundles import unpack
from opkiln._files import AnyPath
from opkiln._payloads import Payloads
from opkiln._transport import TokenSource, Transport, open_channel
from opkiln.errors import Error, ServerError, ServerWarning
from opkiln.v1 import builds_pb2, members_pb2, usage_pb2

Optimization = Literal["none", "extended", "all"]
Runtime = Literal["onnxruntime", "opkiln"]
Grouping = Literal["operator", "type", "product", "model"]

# A repeat of these would be refused if the first had taken effect.
_UNREPEATABLE = ("RemoveMembers", "RemoveProduct", "CreateRelease")


def _names(given: str | Sequence[str]) -> list[str]:
    return given.split(",") if isinstance(given, str) else list(given)


def _export_options(
    ort_version: str,
    optimization: Optimization | None,
    architectures: str | Sequence[str],
    global_types: Sequence[str],
    no_types: bool,
) -> usage_pb2.ExportOptions:
    return usage_pb2.ExportOptions(
        ort_version=ort_version,
        ort_optimization=f"ORT_OPTIMIZATION_{optimization or 'unspecified'}".upper(),
        architectures=_names(architectures),
        global_types=global_types,
        no_types=no_types,
    )


def _attribution(author: str | None, labels: Mapping[str, str] | None) -> members_pb2.Attribution:
    return members_pb2.Attribution(
        author=_settings.text(author, "OPKILN_AUTHOR") or os.environ.get("USER", ""),
        labels=[f"{key}={value}" for key, value in (labels or {}).items()],
    )


def _warn(texts: Iterable[str]) -> None:
    for text in texts:
        warnings.warn(text, ServerWarning, stacklevel=3)


def _payloads(paths: Sequence[AnyPath], no_weights: bool, sends_external: bool) -> Payloads:
    """No default of a program's own can undo the variable."""
    return Payloads(paths, no_weights or _settings.flag("OPKILN_NO_WEIGHTS"), sends_external)


class Client:
    """A connection to a server, for any number of threads.

    What is not given comes from the command's variables, such as OPKILN_SERVER and OPKILN_TOKEN. `timeout` is
    in seconds, for each call.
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
        timeout: float | None = None,
        retries: int | None = None,
    ) -> None:
        if timeout is None:
            timeout = _settings.number("OPKILN_TIMEOUT", 3600, least=1)
        if retries is None:
            retries = _settings.number("OPKILN_RETRIES", 4, least=0)
        channel = open_channel(
            _settings.text(address, "OPKILN_SERVER") or "127.0.0.1:7410",
            _settings.flag("OPKILN_TLS") if tls is None else tls,
            _settings.text(tls_ca, "OPKILN_TLS_CA"),
            _settings.text(tls_key, "OPKILN_TLS_KEY"),
            _settings.text(tls_cert, "OPKILN_TLS_CERT"),
        )
        tokens = TokenSource(
            _settings.text(token, "OPKILN_TOKEN"), _settings.text(None, "OPKILN_TOKEN_COMMAND")
        )
        self._transport = Transport(channel, tokens, timeout, retries)

    def close(self) -> None:
        self._transport.channel.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def call(self, method: str, request: Any) -> Any:
        """Any call of the API that has one answer, such as "ListProducts", with a message of `opkiln.v1`."""
        if method in _UNREPEATABLE or isinstance(request, Iterator):
            return self._transport.call(method, request)
        return self._transport.retrying(lambda: self._transport.call(method, request))

    def upload(
        self,
        product: str,
        *paths: AnyPath,
        no_weights: bool = False,
        sync: bool = False,
        author: str | None = None,
        labels: Mapping[str, str] | None = None,
    ) -> members_pb2.ChangeResponse:
        """Adds or replaces members from files and folders, all or none, each with the files that it names."""
        payloads = _payloads(paths, no_weights, sends_external=True)
        header = members_pb2.UploadRequest.Header(
            product=product, members=payloads.members, sync=sync, attribution=_attribution(author, labels)
        )
        answer: members_pb2.ChangeResponse = self._send(
            self._transport.call, "Upload", members_pb2.UploadRequest(header=header), product, payloads
        )
        _warn(answer.warnings)
        return answer

    def set(
        self,
        product: str,
        *,
        ort_version: str | None = None,
        architectures: str | Sequence[str] | None = None,
        custom_ops: str | Sequence[str] | None = None,
        author: str | None = None,
        labels: Mapping[str, str] | None = None,
    ) -> members_pb2.ChangeResponse:
        """Changes those of a product's settings that are given. "default" removes one."""
        request = members_pb2.SetProductRequest(product=product, attribution=_attribution(author, labels))
        if ort_version is not None:
            request.ort_version = "" if ort_version == "default" else ort_version
        if architectures is not None:
            request.architectures = "" if architectures == "default" else ",".join(_names(architectures))
        if custom_ops is not None:
            request.custom_ops = "" if custom_ops == "default" else ",".join(_names(custom_ops))
        answer: members_pb2.ChangeResponse = self.call("SetProduct", request)
        _warn(answer.warnings)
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
        app_changes: bool = False,
        weighs_all: bool = False,
    ) -> usage_pb2.CheckResponse:
        """Whether models fit a product, its live releases, or "PRODUCT@NAME". It stores nothing.

        With `app_changes`, a model need not keep the interface of the member that it replaces. With
        `weighs_all`, the answer also has the costs of libraries without a budget, which can take builds.
        """
        payloads = _payloads(paths, no_weights, sends_external=False)
        header = {
            "live_releases_of" if live_releases else "release" if "@" in subject else "product": subject,
            "members": payloads.members,
            "runtime": f"RUNTIME_{runtime or 'unspecified'}".upper(),
            "target": target,
            "ort_version": ort_version,
            "app_changes": app_changes,
            "weighs_all": weighs_all,
        }
        first = builds_pb2.AwaitRequest(header={"check": header})
        answers: list[builds_pb2.AwaitResponse] = self._send(
            self._transport.read, "Await", first, subject.split("@")[0], payloads
        )
        return answers[-1].check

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
        architectures: str | Sequence[str] = (),
        global_types: Sequence[str] = (),
        no_types: bool = False,
    ) -> str:
        """ONNX Runtime's config for some products, for "PRODUCT@NAME", or with neither for the fleet."""
        options = _export_options(ort_version, ort_optimization, architectures, global_types, no_types)
        export: usage_pb2.ExportResponse = self.call("GetConfig", self._export_request(subjects, options))
        _warn(export.warnings)
        return export.text.decode()

    def header(
        self,
        *subjects: str,
        runtime: Runtime = "onnxruntime",
        ort_version: str = "",
        ort_optimization: Optimization | None = None,
        architectures: str | Sequence[str] = (),
        global_types: Sequence[str] = (),
    ) -> str:
        """The type header that goes with that config, or our own library's."""
        source = self._export_request(
            subjects, _export_options(ort_version, ort_optimization, architectures, global_types, False)
        )
        request = usage_pb2.HeaderRequest(source=source, runtime=f"RUNTIME_{runtime.upper()}")
        export: usage_pb2.ExportResponse = self.call("GetHeader", request)
        _warn(export.warnings)
        return export.text.decode()

    def build(
        self, subject: str, folder: AnyPath, *, target: str = "", symbols: bool = False, **options: Any
    ) -> builds_pb2.Manifest:
        """Unpacks the bundle of a product, which is built if need be, or of "PRODUCT@NAME".

        `symbols` adds the folder symbols/. `options` are further fields of the API's BuildRequest.
        """
        request = builds_pb2.DownloadRequest(with_symbols=symbols)
        if "@" in subject:
            request.released.CopyFrom(request.Released(release=subject, target=target, **options))
        else:
            request.build.CopyFrom(builds_pb2.BuildRequest(product=subject, target=target, **options))
            # Its progress keeps a proxy from taking the wait for silence.
            self._read("WatchBuild", builds_pb2.BuildKey(key=self.call("StartBuild", request.build).key))
        parts: list[builds_pb2.DownloadResponse] = self._read("Download", request)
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

    def _read(self, method: str, request: Any) -> list[Any]:
        return self._transport.retrying(lambda: self._transport.read(method, request))

    def _send(
        self, call: Callable[[str, Any], Any], method: str, first: Any, product: str, payloads: Payloads
    ) -> Any:
        """After the `first` message come the files that the server lacks."""
        question = members_pb2.FindMissingFilesRequest(
            product=product, digests=payloads.models, external_digests=payloads.external
        )
        by_digest = payloads.external | payloads.models

        def attempt() -> Any:
            answer = self._transport.call("FindMissingFiles", question)
            missing = [by_digest[digest] for digest in dict.fromkeys(answer.digests)]
            for it in missing:
                if answer.refuses_weights and it.may_have_weights:
                    raise Error(f"{it.path}: this server takes no weights; pass no_weights=True")

            def parts() -> Iterator[Any]:
                yield first
                for it in missing:
                    for chunk in it.chunks():
                        yield type(first)(chunk={"digest": it.digest, "data": chunk})

            return call(method, parts())

        try:
            return self._transport.retrying(attempt)
        except ServerError as error:
            if error.code != "ABORTED":
                raise
        return self._transport.retrying(
            attempt
        )  # The server collected a file between the question and the upload.
