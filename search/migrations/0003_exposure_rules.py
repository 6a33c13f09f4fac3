"""The exposure rules that a new index starts with. From then on they are its staff's to edit."""

from typing import Any

from django.db import migrations

LOW, MEDIUM, HIGH, CRITICAL = 1, 2, 3, 4
# A library's test keys and sample settings are no one's secrets, and an empty file holds none.
PRIVATE = "known:false -size:0"
SAMPLES = "-filename:(*example* *sample* *template* *.dist)"
ROTATE = "Treat what it holds as stolen:"

RULES = [
    (
        "private-key",
        "Private key",
        CRITICAL,
        "(filename:(id_rsa* id_dsa* id_ecdsa* id_ed25519* "
        "ssh_host_*_key *priv*.pem *key*.pem secring.*) OR extension:(key ppk p12 pfx jks keystore)) "
        f"-filename:(*.pub *public* *pubkey*) -size:>200KB {PRIVATE}",
        "Whoever has the key can sign in as its owner, or pose as the server.",
        f"{ROTATE} revoke the key or its certificate, make a new one, and check where the old one "
        "was used. Keep keys outside the web root.",
    ),
    (
        "credentials",
        "Credentials or .env file",
        CRITICAL,
        "filename:(*.env .env.* .envrc* .htpasswd* .netrc* =_netrc .pgpass* =.my.cnf .npmrc* "
        ".pypirc* .git-credentials* =credentials credentials.json* credentials.xml* secrets.json* "
        "secrets.y*ml wp-config.php.* wp-config.php~* wp-config.bak* =sftp-config.json =shadow) "
        f"{SAMPLES} {PRIVATE}",
        "It holds passwords or tokens for databases, mail and other services.",
        f"{ROTATE} change every password and token in it, and look through those services' logs. "
        "Keep such files outside the web root.",
    ),
    (
        "password-store",
        "Password store",
        CRITICAL,
        "(extension:(kdbx kdb psafe3 1pif 1pux keychain keychain-db) OR filename:(=logins.json "
        '=key3.db =key4.db ="Login Data" passwords.txt* passwords.csv* passwords.xls* =wallet.dat) '
        f"OR path:*/.password-store/*.gpg) {PRIVATE}",
        "It holds many passwords at once. An encrypted one can be attacked at leisure.",
        f"{ROTATE} change its master password, and then the passwords inside it.",
    ),
    (
        "cloud-config",
        "Cloud or cluster configuration",
        CRITICAL,
        "(path:(*/.aws/credentials */.aws/config */.kube/config */.docker/config.json "
        "*/.azure/*.json */gcloud/*.db) OR filename:(*.tfstate *.tfstate.backup *.tfvars "
        "*.kubeconfig =kubeconfig .s3cfg* =.boto =.dockercfg =rclone.conf "
        f"=application_default_credentials.json service-account*.json)) {SAMPLES} {PRIVATE}",
        "It usually holds keys that control a cloud account or a cluster, and maps what is in it.",
        f"{ROTATE} revoke its keys and tokens, and read the account's audit log for their use.",
    ),
    (
        "database-dump",
        "Database or dump",
        HIGH,
        "(extension:(sql sqlite sqlite3 dump pgdump mdb accdb rdb bson) OR "
        "filename:(*.sql.gz *.sql.bz2 *.sql.xz *.sql.zst *.sql.zip)) "
        f"-directory:(/migrations/ /node_modules/ /vendor/) {PRIVATE}",
        "It may hold personal data, password hashes and business records.",
        "Move it out of the web root. If it holds personal data, find out from the access log who "
        "fetched it, and whether the law requires you to report that.",
    ),
    (
        "version-control",
        "Version-control folder",
        HIGH,
        "path:(*/.git/config */.git/HEAD */.git/index */.svn/wc.db */.svn/entries "
        "*/.hg/requires */.bzr/branch-format)",
        "The whole source and its history can be rebuilt from it, with any secret ever committed.",
        "Deploy without the folder, or refuse every request for it. Change any secret in its history.",
    ),
    (
        "shell-history",
        "Shell history",
        HIGH,
        "filename:(.*_history =.history =.zhistory =fish_history =ConsoleHost_history.txt) -size:0",
        "Commands often carry passwords and internal names, and it shows that a home folder is served.",
        "Stop serving the home folder, and change any password that was typed in a command.",
    ),
    (
        "backup",
        "Backup",
        MEDIUM,
        "(extension:(bak backup bkp old orig swp wpress php~ py~ conf~ ini~ json~ yml~) OR "
        f"(extension:(zip tar tgz gz 7z rar bz2 xz zst) path:backup)) {PRIVATE}",
        "A copy is served as it is, so it can show source code and settings that the live site hides.",
        "Keep backups outside the web root. Look inside this one for secrets, and change them.",
    ),
    (
        "environment",
        "Exposed environment",
        MEDIUM,
        "filename:=pyvenv.cfg OR path:(*/conda-meta/history */bin/activate "
        "*/site-packages/pip/__init__.py */node_modules/.package-lock.json "
        "*/vendor/composer/installed.json)",
        "It shows which version of each library runs here, and the application's own code is "
        "usually beside it.",
        "Serve only the folder of static files, and keep the application outside it.",
    ),
    (
        "log",
        "Log",
        LOW,
        "(extension:log OR filename:(*.log.* =error_log =access_log =nohup.out)) " + PRIVATE,
        "Logs show visitors' addresses, internal paths and errors, and at times session tokens.",
        "Write logs outside the web root.",
    ),
]


def add_rules(apps: Any, schema_editor: Any) -> None:
    rule = apps.get_model("search", "Rule")
    columns = ("name", "title", "severity", "query", "reason", "fix")
    rule.objects.bulk_create(rule(**dict(zip(columns, row, strict=True))) for row in RULES)


class Migration(migrations.Migration):
    dependencies = [("search", "0002_trigram_indexes")]
    operations = [migrations.RunPython(add_rules, migrations.RunPython.noop)]
