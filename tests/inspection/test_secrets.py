"""Which text holds a secret, and which only looks as if it did."""

import base64
import json
import string

import pytest

from tests.support.inspection import env_file, evidence, inspect, made_up, pem

pytestmark = pytest.mark.once

VALUE, CHOSEN = made_up(), f"Harbour{made_up(length=4, alphabet=string.digits)}!"
BCRYPT = f"$2y$10${made_up(length=53)}"
AWS_ID = f"AKIA{made_up(length=16, alphabet=string.ascii_uppercase)}"
AWS = f"aws_access_key_id = {AWS_ID}\naws_secret_access_key = {made_up(length=40)}\n"
SETTINGS = {
    "env": "DB_PASSWORD=@\n",
    "env, exported and quoted": "export SMTP_PASS='@'\r\n",
    "env, with no last line break": "REDIS_PASSWORD=@",
    "default of a variable": "    POSTGRES_PASSWORD: ${PGPASS:-@}\n",
    "WordPress": "<?php define( 'DB_PASSWORD', '@' );",
    "PHP array": "<?php return ['db' => ['password' => '@']];",
    "PHP call": "<?php $db = new mysqli('localhost', 'shop', '@', 'shop');",
    "Django": 'DATABASES = {"default": {"USER": "shop", "PASSWORD": "@"}}',
    "Rails": "production: {}\ndb_password: @\n",
    "Spring": "spring.datasource.password=@\n",
    "Tomcat": '<Resource name="jdbc/shop" username="shop" password="@"/>',
    "Maven": "<server><username>ci</username><password>@</password></server>",
    ".NET": '<add connectionString="Server=db;User Id=sa;Password=@;"/>',
    "minified": 'var a=1;function b(){return{host:"db",password:"@"}}',
    "URL": "postgres://shop:@@db.example.org/shop\n",
    "pgpass": "db.example.org:5432:shop:shop:@\n",
    "netrc": "machine ftp.example.org login shop password @\n",
    "command": "mysqldump -u root -p@ shop > shop.sql\n",
    "statement": "<?php run(\"CREATE USER shop IDENTIFIED BY '@'\");",
}
NOT_SECRETS = [
    *("", "changeme", "your-password-here", "xxxxxxxx", "********", "<password>", "password"),
    *("${DB_PASSWORD}", "$DB_PASSWORD", "{{ vault_password }}", "%(password)s", "null"),
]
LOOK_ALIKES = {
    "variable": "password = request.form['password']\nconnect(password=password)\n",
    "option": "import x\npassword=Option(type='string'),\n",
    "joined strings": "<?php $h .= 'Cookie: secret=\".urlencode($cookieVal).\"';",
    "minified": "x();" * 200 + "e.password=i.password,e.host=i.host,u=ge ",
    "style": "a.password-link a:visited {\n}\n.password:focus{width:1.25rem;top:.25rem}\n",
    "class": '<button class="button wp-hide-pw hide-if-no-js">',
    "translation": '{"password": "Mot de passe", "reset-password": "请在$1分钟内重置您的密码"}',
    "escaped translation": "login.password=Has\\u0142o\n",
    "documentation": f"/**\n * Like this:\n *\n * define('AUTH_KEY', '{VALUE}');\n */",
    "test": f"def test_login():\n    assert login(password='{VALUE}')\n",
    "name of a Secret": "auth:\n  existingSecret: pg-login-v2\n  imagePullSecret: registry-2024\n",
    "checksum": f'{{"integrity": "sha512-{made_up(length=86)}=="}}',
    "public key": pem("PUBLIC KEY") + pem("CERTIFICATE"),
    "publishable key": f"STRIPE_PUBLIC_KEY=pk_live_{VALUE}\n",
    "example key": "aws_access_key_id = AKIAIOSFODNN7" + "EXAMPLE\n",
    "format": 'printf \'DB_PASSWORD=%s\\nSECRET_KEY=%s\\n\' "$A" "$B"\n',
}


@pytest.mark.parametrize("name", SETTINGS)
def test_password_is_found_on_its_line_and_a_placeholder_is_not(name):
    def kinds_with(value):
        return [each[:2] for each in evidence("\n" + SETTINGS[name].replace("@", value, 1))]

    line = 3 if name == "Rails" else 2
    assert kinds_with(VALUE) == kinds_with(CHOSEN) == [("password", line)]
    assert [value for value in NOT_SECRETS if kinds_with(value)] == []


@pytest.mark.parametrize("name", LOOK_ALIKES)
def test_look_alike_is_no_secret(name):
    assert inspect(LOOK_ALIKES[name]).secret_kinds == ()


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (pem(), "private-key"),
        (json.dumps({"private_key": pem("RSA PRIVATE KEY")}), "private-key"),
        (f"SECRET_KEY = '{made_up(length=50)}'", "signing-key"),
        (f"'key' => 'base64:{made_up(length=43)}=',", "signing-key"),
        (f"shop:{BCRYPT}\n", "password-hash"),
        (f"Authorization: Bearer {made_up(length=40)}\n", "api-key"),
        (f"pay('sk_live_{made_up(length=32)}')", "stripe-access-token"),
        (AWS, "aws-access-token"),
    ],
    ids=range(8),
)
def test_each_kind_is_told_apart(text, kind):
    assert inspect(text).evidence[0].kind == kind


@pytest.mark.parametrize(
    ("kind", "name", "value", "is_secret"),
    [
        ("Secret", "db", VALUE, True),
        ("Secret", "DATABASE_URL", f"postgres://shop:{VALUE}@db.example.org/shop", True),
        ("Secret", "db", "db-01.example.org:5432", False),
        ("Secret", "client-id", VALUE, False),
        ("ConfigMap", "db", VALUE, False),
    ],
    ids=range(5),
)
def test_entry_of_a_kubernetes_secret_is_judged_by_its_value(kind, name, value, is_secret):
    text = f"kind: {kind}\ndata:\n  {name}: {base64.b64encode(value.encode()).decode()}\n"
    assert inspect(text).secret_kinds == ("password",) * is_secret


def test_one_secret_has_one_fingerprint_however_it_is_written():
    encoded = base64.b64encode(VALUE.encode()).decode()
    source = f'const password = "{VALUE}";\nconnect();\n'
    forms = [
        *(env_file().encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-be")),
        *(text.replace("@", VALUE, 1) for text in SETTINGS.values()),
        f"kind: Secret\ndata:\n  password: {encoded}\n",
        json.dumps({"cells": [{"cell_type": "code", "source": [source]}]}),
        json.dumps({"version": 3, "sourcesContent": [source]}),
        env_file().replace("\nDB", "\n# kingfisher:ignore\nDB") + "# gitleaks:allow\n",
    ]
    found = [tuple(each.fingerprint for each in inspect(form).evidence) for form in forms]
    [[fingerprint]] = set(found)
    assert fingerprint != inspect(env_file("other")).evidence[0].fingerprint


@pytest.mark.parametrize("offset", [-600, -30, -1, 0, 30])
def test_secrets_at_the_edge_of_a_window_are_found_once(offset):
    lines = (2**19 + offset) // 2
    assert evidence("#\n" * lines + env_file() + pem() + "#\n" * 9000) == [
        ("password", lines + 2, None),
        ("private-key", lines + 3, None),
    ]


def test_too_many_secrets_are_said_to_be_cut_and_a_new_kind_is_still_kept():
    found = inspect("".join(map(env_file, range(60))) + pem())
    assert (len(found.evidence), found.secret_kinds) == (51, ("password", "private-key"))
    assert found.gap == "it holds more secrets or databases than are listed"
