"""Settings of one installation, from `AIVAX_*` environment variables or `.env`."""

import re
import sys
from email.utils import parseaddr
from functools import cache
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import unquote, urlsplit

from pydantic import Field, HttpUrl, ValidationError, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from aivax_app.core import defaults
from aivax_app.core.errors import StartupError

_RoleName = Literal["support", "operator", "admin"]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="AIVAX_",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
    )

    data_dir: Path = Path("data")
    database_url: str | None = None
    redis_url: str | None = None
    public_url: str | None = None
    console_url: str | None = None
    trusted_proxies: Annotated[list[IPv4Network | IPv6Network], NoDecode] = []
    # The name at which this machine's own services are reached. In a container, localhost is the container.
    host_name: str = Field(default="localhost", pattern=r"^([\w.-]+|\[[0-9A-Fa-f:.]+\])$")
    turn_timeout: float = Field(default=600, gt=0)
    max_answers: int = Field(default=500, gt=0)
    secret_key: str | None = Field(default=None, min_length=16)
    hook_key: str | None = Field(default=None, min_length=16, max_length=72)
    metrics_token: str | None = Field(default=None, min_length=16, pattern="^[!-~]+$")
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["json", "text"] = Field(
        default_factory=lambda: "text" if sys.stderr.isatty() else "json"
    )
    drain_seconds: int = Field(default=0, ge=0, le=600)
    shutdown_seconds: int = Field(default=30, ge=1, le=3600)
    local_model: str = "ibm-granite/granite-3.3-2b-instruct"
    local_threads: int | None = Field(default=None, ge=1, le=256)
    local_idle_seconds: int = Field(default=1800, ge=0, le=604_800)
    # The working directory of a self-hosted Telegram Bot API server, as this process sees it.
    telegram_files_dir: Path | None = None
    # In force until an embedding model is saved in the console or through the API.
    embedding_url: HttpUrl | None = None
    embedding_model: str = defaults.EMBEDDING_MODEL
    embedding_key: str | None = None
    # On PostgreSQL, the number of passages at which a collection gets an HNSW index.
    vector_index_from: int = Field(default=5000, gt=0)
    transcription_model: str = "openai/whisper-small"
    built_in_ocr: bool = True
    # In force until mail is set up in the console or through the API.
    smtp_url: str | None = None
    mail_from: str | None = Field(default=None, validate_default=True)
    oidc_issuer: str | None = None
    oidc_client_id: str | None = Field(default=None, validate_default=True)
    oidc_client_secret: str | None = None
    oidc_name: str | None = Field(default=None, max_length=40)
    oidc_scopes: Annotated[list[str], NoDecode] = ["email", "profile"]
    oidc_allowed_domains: Annotated[list[str], NoDecode] = []
    oidc_role_claim: str | None = None
    oidc_roles: Annotated[dict[str, _RoleName], NoDecode] = {}
    oidc_default_role: _RoleName | None = None
    oidc_login_hours: int = Field(default=24, ge=1, le=336)
    passwords: bool = True

    # Read once, for the sample gateway of a first start.
    openai_api_key: str | None = Field(default=None, validation_alias="OPENAI_API_KEY")
    openai_base_url: str | None = Field(default=None, validation_alias="OPENAI_BASE_URL")
    openai_model: str | None = Field(default=None, validation_alias="OPENAI_MODEL")

    @property
    def secrets(self) -> list[str]:
        passwords = re.findall(r"://[^:/\s]*:(\S+)@", f"{self.database_url} {self.redis_url} {self.smtp_url}")
        keys = (self.secret_key, self.hook_key, self.metrics_token, self.embedding_key, self.openai_api_key)
        return [*filter(None, (*keys, self.oidc_client_secret)), *passwords, *map(unquote, passwords)]

    @property
    def console_address(self) -> str | None:
        return self.console_url or self.public_url

    @field_validator("log_level", "log_format", mode="before")
    @classmethod
    def _in_any_case(cls, value: str) -> str:
        return value.lower()

    @field_validator("data_dir", "telegram_files_dir")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().resolve()

    @field_validator("public_url", "console_url")
    @classmethod
    def _origin(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.path.strip("/"):
            raise ValueError("must be an address without a path, such as https://chat.example.com")
        return f"{parts.scheme}://{parts.netloc.lower()}"

    @field_validator("smtp_url")
    @classmethod
    def _mail_server(cls, url: str | None) -> str | None:
        if url is None:
            return None
        try:
            parts = urlsplit(url.strip())
            is_valid = parts.hostname and parts.port != 0 and not (parts.path.strip("/") or parts.query)
        except ValueError:
            is_valid = False
        if not is_valid or not re.match(r"(?i)smtp(s|\+starttls)?://", url.strip()):
            raise ValueError(
                "must be like smtp+starttls://user:password@mail.example.com:587, or begin with smtps:// or "
                "smtp://. Percent-encode / ? and # in the password"
            )
        return url.strip()

    @field_validator("mail_from")
    @classmethod
    def _sender(cls, sender: str | None, known: ValidationInfo) -> str | None:
        if known.data.get("smtp_url") and "@" not in parseaddr(sender or "")[1]:
            raise ValueError("AIVAX_SMTP_URL needs a sender, such as Support <support@example.com>")
        return sender

    @field_validator("oidc_issuer")
    @classmethod
    def _issuer(cls, url: str | None) -> str | None:
        if url is None:
            return None
        url = url.strip().rstrip("/").removesuffix("/.well-known/openid-configuration")
        if not re.fullmatch(r"https?://[^\s/?#@]+(/[^\s?#]*)?", url):
            raise ValueError("must be the provider's address, such as https://login.example.com/realms/staff")
        return url

    @field_validator("oidc_client_id")
    @classmethod
    def _client(cls, client_id: str | None, known: ValidationInfo) -> str | None:
        client_id = client_id and client_id.strip()
        # An issuer that was refused is not in `known`, and has an error of its own.
        if "oidc_issuer" in known.data and bool(known.data["oidc_issuer"]) != bool(client_id):
            raise ValueError("single sign-on needs both this and AIVAX_OIDC_ISSUER")
        return client_id

    @field_validator("oidc_client_secret", "oidc_role_claim", "oidc_default_role", mode="before")
    @classmethod
    def _trimmed(cls, value: str | None, known: ValidationInfo) -> str | None:
        value = (value or "").strip()
        return (value.lower() if known.field_name == "oidc_default_role" else value) or None

    @field_validator("oidc_scopes", mode="before")
    @classmethod
    def _words(cls, value: object) -> object:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    @field_validator("oidc_allowed_domains", mode="before")
    @classmethod
    def _domains(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        domains = [one.removeprefix("@") for one in value.lower().replace(",", " ").split()]
        if not domains or not all(re.fullmatch(r"[a-z0-9-]+(\.[a-z0-9-]+)*", one) for one in domains):
            raise ValueError("must list whole domains, such as example.com,example.org")
        return domains

    @field_validator("oidc_roles", mode="before")
    @classmethod
    def _meanings(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        # A group's name may have commas and equals signs of its own, as in LDAP.
        pair = r"(?i)\s*(\S.*?)\s*=\s*(support|operator|admin)\s*(?:,\s*|$)"
        pairs = re.findall(pair, value)
        is_misspelt = any("," in name and not re.match(r"(?i)cn=", name) for name, _ in pairs)
        if not pairs or is_misspelt or re.sub(pair, "", value):
            raise ValueError("must be like it-team=admin,editors=operator,helpdesk=support")
        return {name: role.lower() for name, role in pairs}

    @field_validator("passwords")
    @classmethod
    def _another_way_in(cls, are_on: bool, known: ValidationInfo) -> bool:
        if not are_on and known.data.get("oidc_issuer", "refused") is None:
            raise ValueError("can be off only with single sign-on. Set AIVAX_OIDC_ISSUER")
        return are_on

    @field_validator("trusted_proxies", mode="before")
    @classmethod
    def _networks(cls, value: object) -> object:
        if isinstance(value, str):
            return [ip_network(item, strict=False) for item in value.replace(",", " ").split()]
        return value


@cache
def settings() -> Settings:
    try:
        return Settings()  # pyright: ignore[reportCallIssue]
    except ValidationError as error:
        problems = (f"AIVAX_{str(item['loc'][0]).upper()}: {item['msg']}" for item in error.errors())
        raise StartupError("\n".join(problems)) from None
