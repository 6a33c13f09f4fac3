# Rules, in Kingfisher's format, for the secrets that web roots leak and that no provider issues.
#
# They only find candidates. `candidates.py` decides by the captures `name` and `TOKEN`, and by the
# rule's id, whether one is a secret. Each pattern ends on a delimiter, so that it matches once.

rules:
  # Settings: a name that speaks of a secret, and its value.

  - id: filesearch.quoted
    name: A quoted value
    confidence: medium
    pattern: |
      (?xi)
      (?P<name>[a-z0-9_.-]*(?:pass|pw|secret|token|[a-z0-9_.-]key|salt|auth|credential|pepper|psk)[a-z0-9_.-]{0,20})
      ["'\]]{0,2} (?::\ ?(?:str|string)\ ?|\ as\ string|\ string)? [\ \t]*
      (?:=>?|:=?|<-|\|\||\?\?|\?=|\)\ ?(?:\|\||\?[?:]|or)) [\ \t]* (?:\[\ ?)? [bru@]?
      (?P<TOKEN>"[^"\r\n]{4,}"|'[^'\r\n]{4,}'|`[^`\r\n]{4,}`)

  - id: filesearch.nested-key
    name: A setting called only "key", under one that says what for
    confidence: medium
    pattern: |
      (?xi)
      (?P<name>jwt|crypt|token|signing|cipher|hmac)[a-z"']{0,10} \ ?(?:=>|:|=)(?:\s*(?:[\[{]|array\ ?\()|\ *[\r\n])
      (?:[^{}\[\]]{0,200}?[\s,])? ["']?key["']? \ ?(?:=>|:|=)\ ?
      (?P<TOKEN>"[^"\r\n]{16,}"|'[^'\r\n]{16,}')

  - id: filesearch.laravel-key
    name: The key of a Laravel application, whatever its setting is called
    confidence: medium
    pattern: |
      (?x)
      (?P<TOKEN>base64:[A-Za-z0-9+/]{43}=) [^=]

  - id: filesearch.argument
    name: A name and a value that are passed to a function
    confidence: medium
    pattern: |
      (?xi)
      (?:define|env|get|fetch|default|property|put|set|config|setting|option)\(\ ?
      ["'](?P<name>[a-z0-9_.:-]*(?:pass|pw|secret|token|key|salt)[a-z0-9_.-]{0,20})["'],
      [\ \t]* (?:default\ ?[=:]\ ?)?
      (?P<TOKEN>"[^"\r\n]{4,}"|'[^'\r\n]{4,}')

  - id: filesearch.unquoted
    name: A value that fills the rest of its line
    confidence: medium
    pattern: |
      (?xi)
      (?P<name>[a-z0-9_.-]*(?:pass|pw|secret|token|[a-z0-9_.-]key|salt|auth|credential|pepper|psk)[a-z0-9_.-]{0,20})
      \]? [\ \t]* (?:=>?|:[\ \t]|:=) [\ \t]*
      (?P<TOKEN>[^\s"'`=>][^\s]{3,}) (?:[\ \t]+(?:\#|;\ |\\)|[\ \t]*[\r\n])

  - id: filesearch.inline
    name: A value inside a command, a query string or a connection string
    confidence: medium
    pattern: |
      (?xi)
      (?P<name>[a-z0-9_.-]*(?:pass(?:word|wd|phrase)?|pwd|secret|token|(?:api|account|access|secret)[_-]?key))
      = (?P<TOKEN>[^\s"'`;&<>=][^\s"'`;&<>]{3,}) [\s"'`;&<]

  - id: filesearch.directive
    name: A value after its name and a space
    confidence: medium
    pattern: |
      (?xim)
      (?:^[\ \t]*(?:(?:setenv|env|fastcgi_param|uwsgi_param|set|setx|option)[\ \t]+)? | \slogin[\ \t]+\S+[\ \t]+ | \s--)
      (?P<name>[a-z0-9_.-]*(?:pass(?:word|wd|phrase)?|pw|secret|token|[_-]key|masterauth)) [\ \t]+
      (?P<TOKEN>"[^"\r\n]{4,}"|'[^'\r\n]{4,}'|[^\s"'=:][^\s]{3,}) (?:;|[\ \t]+[-\\\#]|[\ \t]*[\r\n])

  - id: filesearch.element
    name: The text of an XML element
    confidence: medium
    pattern: |
      (?xi)
      (?:<|(?:name|key|id)=")
      (?P<name>[a-z0-9_.:-]*(?:pass|pwd|secret|token|[a-z0-9_.-]key|salt)[a-z0-9_.-]{0,20})
      "? (?:\ [^<>]{0,60})? > (?:\s*<value>)? (?:<!\[CDATA\[)?
      (?P<TOKEN>[^<>\r\n]{4,}?) (?:\]\]>)? </

  - id: filesearch.pair
    name: A name, and then a field called "value"
    confidence: medium
    pattern: |
      (?xi)
      (?P<name>[a-z0-9_.:-]*(?:pass|pwd|secret|token|[a-z0-9_.-]key|salt)[a-z0-9_.-]{0,20})
      (?:["']?,?|["']:?\ \{(?:\s+(?:type|description|sensitive)\ *=[^\r\n]*)*|(?:'\])?\ ?</(?:name|key|param-name|t[dh])>) \s*
      (?:["']?(?:value|default|parametervalue)["']?\ *[:=]\ *|<(?:value|string|param-value|td[^<>]{0,40})>)
      (?P<TOKEN>"[^"\r\n]{4,}"|'[^'\r\n]{4,}'|[^\s"'<][^\s<]{3,}[\s<])

  # Passwords that are known by their place.

  - id: filesearch.url
    name: A password in a URL
    confidence: medium
    pattern: |
      (?xi)
      [a-z0-9]://(?P<user>[^\s:/"'<>]*):(?P<TOKEN>[^\s/"'<>]{3,})@[a-z0-9\[$%{/]

  - id: filesearch.data-source
    name: A password in the connection string of Go's MySQL driver, or of Oracle
    confidence: medium
    pattern: |
      (?xi)
      (?:[a-z0-9_]:(?P<TOKEN>[^\s:"'`]{4,})@(?:tcp|unix)\(
      | (?:oracle:thin:|(?:sqlplus|expdp|impdp)\ (?:-s\ )?)[a-z0-9_]+/(?P<other>[^\s@]{4,})@)

  - id: filesearch.option
    name: A password that is given to a command
    confidence: medium
    pattern: |
      (?x)
      (?:(?:mysql[a-z]*|mariadb[a-z-]*|7za?|rar)\ (?:[^\r\n|;]*\ )?-p
      | (?:sshpass|(?:docker|podman|az|oc|cf)\ login|mongo[a-z]*)\ (?:[^\r\n|;]*?\ )?-p\ ?
      | (?:sqlcmd|bcp|zip|mosquitto_[ps]ub|ipmitool)\ (?:[^\r\n|;]*\ )?-P\ ?
      | redis-cli\ (?:[^\r\n|;]*\ )?-a\ 
      | ldap(?:search|add|modify)\ [^\r\n|;]*-w\ 
      | htpasswd\ -[A-Za-z]*b[A-Za-z]*\ \S+\ \S+\ 
      | net\ use\ [^\r\n]*/[Uu](?:ser|SER):\S+\ 
      | -pass(?:in|out)?\ pass:
      | \ -(?:storepass|keypass|pw)\ )
      (?P<TOKEN>"[^"\r\n]{4,}"|'[^'\r\n]{4,}'|[^\s"'-][^\s"']{3,}[\s"'])

  - id: filesearch.login
    name: A user and a password, joined by a colon or a comma
    confidence: medium
    pattern: |
      (?xm)
      (?:(?:curl|lftp|smbclient)\ (?:[^|;]{0,200}\ )?(?:-[uU]|--user)[\ =]?["']?[\w.@\\-]+[:,%]
      | stats\ auth\ [\w.-]+:
      | ^\[?[\w.-]+\.[a-z]+\]?(?::[0-9]+)?[\ \t]+[\w.@-]+:)
      (?P<TOKEN>[^\s"'/][^\s"']{3,}) [\s"']

  - id: filesearch.piped
    name: A password that is piped to a command
    confidence: medium
    pattern: |
      (?x)
      echo\ ["']?(?:[\w-]+:)?(?P<TOKEN>[^\s"']{4,})["']?\ ?\|\ ?
      (?:(?:sudo\ )?chpasswd|sudo\ -S|passwd\ |docker\ login)

  - id: filesearch.statement
    name: A password in a statement or a call
    confidence: medium
    pattern: |
      (?xi)
      (?:identified\ (?:with\ \w+\ )?by\ 
      | (?:user|role|login)\ [^\r\n;]{0,80}password\ ?=?\ ?n?
      | convertto-securestring\ (?:-string\ )?
      | :\ psk\ 
      | (?:set|with|\.)password\(\ ?
      | (?:mysqli?_p?connect|mysqli|pdo|sequelize|wpdb|getconnection|ftp_login|ldap_bind|mysqldb\.connect|dbi->connect)
        \ ?\(\s*(?:"[^"\r\n]*"|'[^'\r\n]*'|[$\w]+),\s*(?:"[^"\r\n]*"|'[^'\r\n]*'|[$\w]+),\s*
      | (?:login|networkcredential|basicauth|passwordauthentication|oci_connect|simple_bind_s|auth\ ?=\ ?)
        \(\ ?(?:"[^"\r\n]*"|'[^'\r\n]*'|[$\w]+),\ ?)
      (?P<TOKEN>"[^"\r\n]{4,}"|'[^'\r\n]{4,}')

  - id: filesearch.jwt-key
    name: The key that tokens are signed with
    confidence: medium
    pattern: |
      (?xi)
      (?:jwt(?:\.|::)(?:sign|verify|encode|decode)\((?:[$\w.]+|\{[^{}]{0,200}\}),\ ?
      | createhmac\(["']\w+["'],\ ? | cookieparser\( | symmetricsecuritykey\([\w.]+\( | hmac256\()
      (?P<TOKEN>"[^"\r\n]{8,}"|'[^'\r\n]{8,}')

  - id: filesearch.header
    name: An Authorization header
    confidence: medium
    pattern: |
      (?xi)
      authorization["'\]]{0,2}\ ?(?:[:=,]|=>)?\ ?["'`]?(?:bearer|basic|token)\ 
      (?P<TOKEN>[a-z0-9+/_.~|-]{12,}=*) [\s"'`\\]

  - id: filesearch.pgpass
    name: A line of PostgreSQL's password file
    confidence: medium
    pattern: |
      (?xm)
      ^(?:\*|[a-zA-Z/][\w./-]*|[0-9]+\.[0-9]+\.[0-9]+\.[0-9]+):(?:\*|[0-9]{4,5}):(?:\*|[a-zA-Z_][\w-]*):(?:\*|[a-zA-Z_][\w.@-]*):
      (?P<TOKEN>\S{4,}) [\r\n]

  - id: filesearch.secret-data
    name: An entry of a Kubernetes Secret, whatever it is called
    confidence: medium
    pattern: |
      (?xm)
      ^\ {2,4}(?P<name>[\w.-]+):\ ["']?(?P<TOKEN>[A-Za-z0-9+/]{16,400}={0,2}) ["'\r\n]

  # Tokens that Kingfisher finds only after their provider's name.

  - id: filesearch.token
    name: A token of Telegram, Mailchimp, Mailgun or Discord
    confidence: medium
    pattern: |
      (?x)
      (?P<TOKEN>[0-9]{8,10}:AA[\w-]{33} | \b[0-9a-f]{32}-us[0-9]{1,2} | \bkey-[0-9a-f]{32}
      | /api/webhooks/[0-9]{17,20}/[\w-]{60,68}) [^\w-]

  - id: filesearch.client
    name: A key that is given to the client of an API
    confidence: medium
    pattern: |
      (?x)
      (?:Client|A[Pp][Ii]|[Ss]et_?[Aa]pi_?[Kk]ey|[Tt]wilio|Credentials)\(\ ?(?:["'][\w-]+["'],\ ?)?
      (?P<TOKEN>"[\w.+/=-]{28,}"|'[\w.+/=-]{28,}') \ ?\)

  # Hashes of passwords.

  - id: filesearch.hash
    name: A hash that names its own scheme
    confidence: medium
    pattern: |
      (?x)
      (?P<TOKEN>\$2[abxy]?\$[0-9]{2}\$[./A-Za-z0-9]{53}
      | \$(?:1|5|6|apr1|y|gy|7)\$(?:[\w=./]+\$){1,2}[./A-Za-z0-9]{22,}
      | \$(?:argon2(?:id|i|d)|scrypt|pbkdf2[a-z0-9-]*)\$(?:[\w=,+./]+\$){2,3}[\w+./]{22,}
      | \$[PHS]\$[./A-Za-z0-9]{31,}
      | pbkdf2[_:]sha[0-9]+[$:][0-9]+\$[\w+/]+\$[\w+/]{27,}
      | SCRAM-SHA-256\$[0-9]+:[\w+/=]+\$[\w+/]{40,}
      | \{S?(?:SHA(?:256|512)?|MD5)\}[A-Za-z0-9+/]{22,})
      [^\w+./$]

  - id: filesearch.hash-line
    name: A line of an htdigest, PgBouncer or Windows password file
    confidence: medium
    pattern: |
      (?xm)
      ^(?:[\w.@-]+:[A-Za-z][\w\ .@-]*: | "[\w.@-]+"\ "md5 | [\w.$\\-]+:[0-9]+:[0-9a-fA-FX]{32}:)
      (?P<TOKEN>[0-9a-fA-F]{32}) (?:"|:::|:\[|[\r\n])

  # Private keys that are not in PEM.

  - id: filesearch.private-key
    name: A private key of PuTTY, OpenVPN, .NET or JOSE
    confidence: medium
    pattern: |
      (?x)
      (?:Private-Lines:\ [0-9]+\s+
      | BEGIN\ OpenVPN\ Static\ key\ V1-----\s+
      | </InverseQ>\s*<D>
      | "(?:kty|crv|[enxy])":\ ?"[\w-]+",\s*"d":\ ?")
      (?P<TOKEN>[\w+/-]{32,}) [^\w+/-]
