"""An OpenID issuer on loopback, which also hands out tokens as GitHub's runner does."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import ec, rsa

AUDIENCE = "https://kiln.example.com"


def new_key(algorithm="RS256"):
    return (
        ec.generate_private_key(ec.SECP256R1())
        if algorithm == "ES256"
        else rsa.generate_private_key(65537, 2048)
    )


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, url = self.server, urlsplit(self.path)
        provider.requests.append(url.path)
        if url.path == "/token":
            body = {"value": provider.token(aud=parse_qs(url.query)["audience"][0], **provider.job)}
        elif url.path == "/keys":
            body = {"keys": [provider.public_key(name) for name in provider.keys]}
        else:
            body = provider.configuration
        self.send_response(302 if provider.redirect else 200)
        if provider.redirect:
            self.send_header("Location", provider.redirect + url.path)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


class Provider(ThreadingHTTPServer):
    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.configuration = {"issuer": self.url, "jwks_uri": self.url + "/keys"}
        self.keys = {"first": ("RS256", new_key())}
        self.requests, self.redirect, self.job = [], "", {}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02]).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def public_key(self, name):
        algorithm, key = self.keys[name]
        fields = jwt.get_algorithm_by_name(algorithm).to_jwk(key.public_key(), as_dict=True)
        fields.pop("key_ops", None)
        return fields | {"kid": name, "alg": algorithm, "use": "sig"}

    def token(self, kid="first", signer=None, **claims):
        """A claim that is None is left out."""
        now = int(time.time())
        claims = {"iss": self.url, "aud": AUDIENCE, "sub": "job", "iat": now, "exp": now + 900} | claims
        algorithm, key = signer or self.keys[kid]
        return jwt.encode({k: v for k, v in claims.items() if v is not None}, key, algorithm, {"kid": kid})

    def rule(self, name, claims, rights, *products):
        fields = {"name": name, "issuer": self.url, "audience": AUDIENCE, "rights": rights}
        fields |= {f"claims.{claim}": value for claim, value in claims.items()}
        fields |= {"products": products} if products else {}
        return "[[trust]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in fields.items())
