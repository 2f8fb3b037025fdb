//! Texts with secrets. The secrets are made up, and put in at run time so that no scanner takes
//! this file for a leak.
//!
//! `«` and `»` enclose what must be masked. `§` stands for 14 random letters and digits, `¶` for 40.

pub(crate) const SHORT: &str = "Q7hT04kWz9LmPx";
pub(crate) const LONG: &str = "q7Zp2LmX9vRt4KdW8sYb3NcF6hJg1AeU5oTi0BxV";

/// A sample's text, and that text as it must be shown.
pub(crate) fn expand(sample: &str) -> (String, String) {
    let sample = sample.replace('§', SHORT).replace('¶', LONG).replace("PRIVATE_", "PRIVATE ");
    let pieces = sample.split(['«', '»']).enumerate();
    let masked = pieces.map(|(nth, piece)| if nth % 2 == 1 { sidx_secrets::MASK } else { piece });
    (sample.replace(['«', '»'], ""), masked.collect())
}

/// Lines of files. Each must be masked behind any margin, and inside a JSON string.
#[rustfmt::skip]
pub(crate) const SETTINGS: &[&str] = &[
    // Environment files and shells.
    "DB_PASSWORD=«%§»", "DB_PASSWORD=«*§»", "JWT_SECRET=«(§»", "DB_PASSWORD='«$§»'",
    "DB_PASSWORD=«ab'§»", r"DB_PASSWORD=«abc\§»", "DB_PASSWORD=«$ab(c;d1!»",
    "SMTP_PASSWORD=«abcd § efgh»", "db_pass=«§»", "PASS=«§»", "DBPASS=«§»", "PGPASSWORD=«postgres»",
    "API_KEY_PROD=«¶»", "API_KEY_PROD=\"«§xx»\"", "SECRET_KEY_BASE=\"«§»\"", "GITHUB_PAT=«¶»",
    "AWS_SECRET_ACCESS_KEY=\"«¶/+»\"", "export DB_PASSWORD=«correct-horse» && make",
    "APP_KEY=«base64:¶=»", "SESSION_SECRET=«keyboardcat»", "DB_PASSWORD=«hunter2» # rotate soon",
    "# OLD_PASSWORD=«hunter2»", "$env:API_TOKEN = \"«§»\"", "DB_PASSWORD=${DB_PASSWORD:-«hunter2»}",
    // Several names at once.
    "user, password = \"admin1\", \"«§»\"", "host, user, pwd := 'db1', 'admin1', '«§»'",
    // Ini, TOML, properties and the files of package managers.
    "password = «letmein»", "password = \"«correct horse battery staple»\"", "_auth=«§§==»",
    "spring.datasource.password=«letmein»", "//registry.example.org/:_authToken=«§»",
    "aws_secret_access_key = «¶»", "requirepass «foobared»", "PrivateKey = «¶abc=»",
    "machine x login me password «§»", "machine x\n  login me\n  password «letmein»",
    "db.example.org:5432:shop:app:«letmein»", "localhost:*:*:app:«§»",
    // YAML, Docker and Kubernetes.
    "  password: «correct horse §»",
    "  password: «hunter22»", "  password: «My.§»", "  password: «a(§»", "  password: «ab&§»",
    "  POSTGRES_PASSWORD: «letters»", "  - MYSQL_ROOT_PASSWORD=«root»", "  - \"DB_PASS=«letmein»\"",
    "  password: |\n    «§»\n  user: app", "  token: >-\n    «§»\n    «§»", "  token: «¶»",
    "- name: DB_PASSWORD\n  value: «§»", "- name: DB_PASSWORD\n  value: \"«letmein»\"",
    "ENV DB_PASSWORD «§»", "ARG NPM_TOKEN=«§»", "ENV A=1 DB_PASSWORD=«letmein» B=2",
    "    client-key-data: «LS0tLS1CRUdJTiBSU0EgUFJJVkFURSBLRVktLS0tLQo§§»",
    "kind: Secret\nmetadata:\n  name: db\ndata:\n  url: «cG9zdGdyZXM=»\n  b: \"«YQ==»\"\ntype: Opaque",
    "stringData:\n  config: |\n    «a b»\nkind: Secret",
    // JSON, XML and Terraform.
    r#"{"api_key": "«¶»"}"#, r#"{"name":"DB_PASSWORD","value":"«§»"}"#,
    r#"{"auths":{"ghcr.io":{"auth":"«§§==»"}}}"#, r#"{"user": "app", "password": "«postgres»"}"#,
    "{\n  \"name\": \"API_TOKEN\",\n  \"value\": \"«§»\"\n}", "<password>«§»</password>",
    r#"<add key="ClearTextPassword" value="«§»" />"#, r#"<user name="a" password="«letmein»"/>"#,
    "<name>db.password</name>\n<value>«letmein»</value>",
    "variable \"db_password\" {\n  type = string\n  default = \"«letmein»\"\n}",
    r#"{"value":"«§»","name":"DB_PASSWORD"}"#, r#"{"data":{"a":"«YQ==»","b":"«Yg==»"},"kind":"Secret"}"#,
    r#"<entry key="db.password">«§»</entry>"#, "<key>API_KEY</key>\n<string>«§»</string>",
    "<password>\n  «§»\n</password>", r#""api_keys": ["«§§»", "«§§»"]"#,
    // String literals.
    "string Password { get; set; } = \"«§»\";",
    "SECRET_KEY = '«dev-secret-key»'", "get(url, auth=(\"admin\", \"«§»\"))", "req.SetBasicAuth(\"admin\", \"«§»\")",
    "SECRET_KEY = '«django-insecure-§(x#k[2»'", "const password: string = \"«§»\";",
    "const API_KEY: &str = \"«§§»\";", "const apiKey = `«§§»`", "password := \"«letmein»\"",
    "var secret = []byte(\"«§»\")", "var token string = \"«§»\"", "'password' => '«letmein»',",
    "define('DB_PASSWORD', '«§»');", "source.setPassword(\"«letmein»\");",
    "os.environ[\"API_KEY\"] = \"«§»\"", "os.getenv(\"DB_PASSWORD\", \"«letmein»\")",
    "const secret = process.env.SECRET || '«§»';", "const apiKey =\n  '«¶»';",
    "CREATE USER a WITH PASSWORD '«§»';", "CREATE USER 'a'@'%' IDENTIFIED BY '«letmein»';",
    "ALTER USER a IDENTIFIED WITH caching_sha2_password BY '«§»';",
    // Connection strings and URLs.
    "Server=db;Uid=sa;Pwd=«§»;", "\"Server=db;User Id=sa;Password=«letmein»;Encrypt=true\"",
    "host=db user=app password=«letmein» dbname=shop", "jdbc:mysql://db/x?user=a&password=«letmein»&ssl=1",
    "AccountName=a;AccountKey=«¶/+==»;EndpointSuffix=x", "jdbc:oracle:thin:app/«tiger»@db:1521/x",
    "postgres://app:«p@ss:w0rd»@db/shop", "postgres://app:«ab#§»@db/x", "postgres://app:«ab/§»@db/x",
    "redis://:«letmein»@cache:6379", "app:«§»@tcp(db:3306)/x", "https://«§§»@github.com/x",
    "https://x/cb?access_token=«§»&state=1", "https://x/a?X-Amz-Signature=«¶»&b=1", "https://x/a?sv=1&sig=«§%2B%3D»",
    "https://hooks.slack.com/services/«T01/B02/¶»", "https://discord.com/api/webhooks/«123/¶»",
    // Commands.
    "curl -fsSLu admin:«§» https://x",
    "curl -u admin:«§» https://x", "curl https://x \\\n  --user 'admin:«letmein»'", "mysql -uroot -p«§» db",
    "mysqldump -p'«a b1»' db", "mysql --password=«hunter2» shop", "mongosh --password «§»",
    "vercel --token «§§»", "docker login -u me -p «§»", "sshpass -p «§» ssh -p 2222 x",
    "VAULT_SECRET_ID=«§§»", "aws secretsmanager get-secret-value --secret-id prod/db", "password: «blue.Falcon.92»",
    "vault login «§§»", "vault login -method=oidc", "ConvertTo-SecureString '«letmein»' -AsPlainText",
    "kubectl create secret generic a --from-literal=db=«§»", "kubectl create configmap a --from-literal=db=shop",
    "redis-cli -h cache -a «letmein» ping", "aws configure set aws_secret_access_key «§§»",
    "kubectl create secret generic a --from-literal=password=«§»", "openssl rsa -passin «pass:letmein»",
    r#"["mongosh", "--password", "«letmein»"]"#, r#"["docker","login","-p","«§»"]"#,
    "echo «§» | docker login --password-stdin", "htpasswd -b file admin «letmein»", "smbclient -U me%«§» //x",
    "helm install a --set auth.rootPassword=«letmein»", "docker run -e 'DB_PASSWORD=«ab cd»' a",
    // Headers and prose.
    "proxy_set_header Authorization \"Basic «§==»\";",
    "Password for admin: «§»", "my API key is «§§»",
    "Authorization: Basic «§»", "Authorization: «§§»", "-H 'Authorization: Bearer «¶»'",
    "Authorization=\"Basic «¶==»\"", "Cookie: theme=dark; session=«§§»", "X-Api-Key: «§»",
    "Set-Cookie: sid=«§»; Path=/; HttpOnly", "**Password:** `«§»`", "The password is «hunter22».",
    "| Password | «§» |",
];

#[rustfmt::skip]
pub(crate) const ARGUMENT_LISTS: &[&str] = &[
    "mongosh\n--password\n«§»", "curl\n-s\n-u\nadmin:«§»\nhttps://x", "mysql\n-uroot\n-p«§»",
    "docker\nlogin\n-u\nme\n-p\n«§»", "args:\n  - --token\n  - «§»", "DB_PASSWORD\n«§»",
    "[\n  \"redis-cli\",\n  \"-a\",\n  \"«§»\"\n]",
];

#[rustfmt::skip]
pub(crate) const TOKENS: &[&str] = &[
    "use «sk-ant-api03-¶» here", "(«sk-¶»).", r"one\n«ghp_¶»", "«xoxb-1234-5678-¶».", "?key=«AIza¶»&x=1",
    "jwt «eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.¶»", "\u{1b}[32m«ghp_¶»\u{1b}[0m", "a%3D«glpat-¶»",
    concat!("«glpat", "-q7Zp2L-X9vRt4_dW8sYb»"),
    concat!("id «AKIA", "Q7ZP2LMX9VRT4KDW»,"), concat!("«AKIA", "Q7ZP2LMX9VRT4KDW»,«§/§»"),
    "«123456789:AA§§abcde»", "«abc8Q~§§abcde»", "«sha256~¶abc»", "«§.atlasv1.¶»", "«ABSK¶¶+/¶==»",
    "DB_\u{1b}[01;31m\u{1b}[KPASSWORD\u{1b}[m\u{1b}[K=«letmein»",
];

pub(crate) const PRIVATE_KEYS: &[&str] = &[
    "-----BEGIN RSA PRIVATE_KEY-----\n«¶¶»\n«¶¶»\n«Ab==»\n-----END RSA PRIVATE_KEY-----",
    "-----BEGIN OPENSSH PRIVATE_KEY-----\n«¶¶»\n«¶»\nand so on",
    "$ tail key\n«¶¶»\n«¶¶»\n«Ab3d»\n-----END PRIVATE_KEY-----",
    "-----BEGIN RSA PRIVATE_KEY-----\nProc-Type: 4,ENCRYPTED\n\n«¶¶»",
    "-----BEGIN PGP PRIVATE_KEY BLOCK-----\n\n«¶¶»\n«Ab==»\n«=x3Zq»\n-----END PGP PRIVATE_KEY BLOCK-----",
    "Public-Lines: 1\n¶\nPrivate-Lines: 2\n«¶¶»\n«¶»\nPrivate-MAC: 00",
    "-----BEGIN PRIVATE_KEY----- «¶¶ ¶¶ Ab==» -----END PRIVATE_KEY-----",
    r"-----BEGIN PRIVATE_KEY-----\n«¶¶\nAb==»\n-----END PRIVATE_KEY-----",
    "k = \"-----BEGIN PRIVATE_KEY-----\\n\" +\n  \"«¶¶»\\n\" +\n  \"«Ab==»\\n\" +",
];

/// What tools put before each line.
#[rustfmt::skip]
pub(crate) const MARGINS: &[&str] = &[
    "", "+", "-", "    ", "    12→", "    12\t", "12: ", "deploy/app.yml:12:", "deploy/app.yml-12-",
    "2026-12-01T10:00:00.1234567Z ", "web-1  | ",
];

pub(crate) fn behind(margin: &str, text: &str) -> String {
    text.split('\n').map(|line| format!("{margin}{line}")).collect::<Vec<_>>().join("\n")
}
