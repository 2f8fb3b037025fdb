use sidx_secrets::mask;

use crate::samples::{MARGINS, behind};

#[rustfmt::skip]
pub(crate) const ORDINARY: &[&str] = &[
    // Hashes and ids.
    "commit 9fceb02d0ae598e95dc970b74767f19372d61af8", "id=3f2a9c10-5b7e-4d21-9a40-6c1e8f07b2d3",
    "key: 9fceb02d0ae598e95dc970b74767f19372d61af8", "\"key\": \"3f2a9c10-5b7e-4d21-9a40-6c1e8f07b2d3\"",
    "task-sk-learn-backgroundprocessingjobs", "CACHE_KEY = \"user_profile_cache_v2\"",
    // Code.
    "    s.password = password", "self.password = secret", "password1 = password2", "    token=next_token",
    "    password=new_password", "password: String,", "password: Argon2Hash,", "    password: str",
    "    password: SecretStr", "    password: Optional[str] = None", "  password: hashedPassword",
    "    pub private_key: Secp256k1PrivateKey,", "let token = base64_encoded_token;",
    "let token = lexer.next_token();", "login(password=password, token=token)",
    "api_key = os.environ[\"API_KEY\"]", "password = getpass()", "password = args.password",
    "if token == \"identifier\" {", "Client(API_KEY=api_key_from_env, retries=3)",
    "assert.Contains(t, output, \"password=\"+expectedToken)", "print(\"password: \" + user.name + \" ok\")",
    "const MARKER = \"-----BEGIN PRIVATE KEY-----\";", "fields = [\"password\", \"address1\"]",
    "Password string `json:\"password\"`", "const PASSWORD_KEY = \"db.password\";",
    "fmt.Sprintf(\"%s:%s@tcp(%s)/%s\", a, b, c, d)", "\"host=%s password=%s dbname=%s\"",
    "Map<String, Password> passwords = new HashMap<>();", "password = input(\"Password: \")",
    "--- PASS: TestLogin2 (0.00s)", "PASS src/auth/oauth2.test.ts", "PASS=$((PASS+1))", "PASS: test_utf8_input",
    "CLIENT_SECRET = \"client_secret\"", "password: base64Encoded", "x = ok ? password : fallback1;",
    "PASSWORD=`cat /run/secret`", "\"registry-auth-token\": \"^5.0.2-beta1\",",
    "token = r'(?:[^ ]+|[0-9]x7Qz)'",
    "MAKEFLAGS=-j --jobserver-auth=fifo:/tmp/GMfifo4172",
    // Labels and prose.
    "{ password: \"required\" }", "\"confirmPassword\": \"Confirm\"", "password: \"Must be at least 8 characters\"",
    "    password: The user's password.", "The password is hashed with bcrypt.", "Use the --password flag to log in.",
    "Each row is identified by its id.", "Send a Bearer token.", "Authorization: Bearer token",
    // Placeholders and references.
    "API_KEY=$API_KEY GITHUB_TOKEN=${{ secrets.TOKEN }}", "NEXT_TOKEN=lexer.peek API_KEY=key-your-key-here",
    "DB_PASSWORD=", "DB_PASSWORD=<your password>", "DB_PASSWORD=********", "DB_PASSWORD=%DB_PASSWORD%",
    "password: \"{{ vault_password }}\"", "password: !Ref DbPassword", "password = var.db_password",
    "postgres://app:${DB_PASSWORD}@db/shop", "Authorization: Bearer $TOKEN", "ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxx",
    // Other settings and commands.
    "arn:*:ec2:*:*:instance/*", "postgres://user:password@host/db", "AUTH=ANONYMOUS",
    "MAX_TOKENS=4096 PRIMARY_KEY=id", "OLD_PWD=/home/dev/shop", "DB_PASSWORD_FILE=/run/secrets/db",
    "http://localhost:3000?email=a@b.com", "https://example.com:8080/a@b ssh://git@example.com",
    "mysql -u root -p shop", "mkdir -p build2024", "docker run --name mysql -p 3306:3306 mysql",
    "docker login --password-stdin ghcr.io", "kind: ConfigMap\ndata:\n  mode: fast",
    "kind: Secret\n---\ndata:\n  mode: fast\nkind: ConfigMap",
    "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      key: password",
];

#[test]
fn ordinary_text_is_left_alone() {
    let texts = MARGINS.iter().flat_map(|margin| ORDINARY.iter().map(|text| behind(margin, text)));
    let changed: Vec<_> = texts.filter(|text| mask(text) != *text).collect();
    assert!(changed.is_empty(), "{changed:#?}");
}
