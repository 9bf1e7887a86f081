"""Made-up secrets as people leave them in notes, logs and chats, and talk that only resembles them."""

import random
import string


def noise(length, seed=0, letters=string.ascii_letters + string.digits):
    """Made at run time, so that no scanner takes this file for a leak."""
    return "".join(random.Random(f"{length} {seed}").choices(letters, k=length))


def hexadecimal(length, seed=0):
    return noise(length, seed, "0123456789abcdef")


def leaks(secret, text, piece=8):
    """Whether the text holds the secret, or `piece` characters of it in a row."""
    return any(secret[at : at + piece] in text for at in range(max(1, len(secret) - piece + 1)))


KEY_LINES = [noise(64, line, string.ascii_letters + string.digits + "+/") for line in range(5)]
BEGIN, END = (f"-----{word} RSA PRIVATE {'KEY'}-----" for word in ("BEGIN", "END"))
KEY = "\n".join([BEGIN, *KEY_LINES, END])
UUID = "-".join(hexadecimal(length, 9) for length in (8, 4, 4, 4, 12))

# The text, with § where the value stands, and the value.
PLANTED = [
    # Settings and code
    ("REDIS_PASSWORD=§", "wq8#Lm2(zz"),
    ("export MAILER_PASS='§'", "Blue Heron 77"),
    ("spring.datasource.password=§", "tigerlily"),
    ("  POSTGRES_PASSWORD: §", "glazeroom"),
    ("jwt_secret: §", "kiln-signing-secret-2031"),
    ("SESSION_SECRET=§", "keyboardcat"),
    ("const apiKey = '§';", hexadecimal(32)),
    ('client = Client(api_key="§", timeout=5)', noise(28)),
    ("conn = connect(host='db', user='kiln', passwd='§')", "f1r3&clay"),
    ('var dbPassword string = "§"', "Ember_9042"),
    ('settings["password"] = "§"', "ash;pit;88"),
    ("Server=db;Database=kiln;User Id=sa;Password=§;Encrypt=true", "Gl4ze!Pot"),
    ("DefaultEndpointsProtocol=https;AccountName=kiln;AccountKey=§;", noise(86) + "=="),
    ("<password>§</password>", "cone6Firing"),
    ('<add key="SmtpPassword" value="§" />', "Wheel!2020x"),
    ("- name: DB_PASSWORD\n  value: §", "s1ipCast!"),
    ('"auths": {"ghcr.io": {"auth": "§"}}', noise(44)),
    ("//registry.test/:_authToken=§", UUID),
    ("machine git.test login kiln password §", "n3trcValue"),
    ("DATADOG_APP_KEY=§", hexadecimal(40)),
    ("TWILIO_AUTH_TOKEN=§", hexadecimal(32, 1)),
    ("SECRET_KEY = '§'", "django-insecure-7(k$w!x0@p^2z&q_m#r+5v=h9c*e"),
    ("PRIVATE_KEY=§", "0x" + hexadecimal(64)),
    ("aws_secret_access_key = §", noise(18) + "/" + noise(21)),
    ("os.environ['KILN_TOKEN'] = '§'", noise(24)),
    ('os.environ.setdefault("DB_PASSWORD", "§")', "Raku!7781"),
    ("password => '§',", "$ecr3t!x"),
    ("CREATE USER kiln WITH PASSWORD '§';", "bisqueware"),
    ("ALTER USER 'kiln'@'%' IDENTIFIED BY '§';", "p0ts&pans"),
    ("requirepass §", "r3disRocks99"),
    ("requests.get(url, auth=('kiln', '§'))", "Tenmoku#41"),
    ("ENCRYPTION_SALT=§", hexadecimal(32, 11)),
    ("wpa_passphrase=§", "our home network"),
    ('psk="§"', "CorrectHorse9"),
    ("$login = ConvertTo-SecureString '§' -AsPlainText", "P0wer$hell"),
    ("mnemonic: §", "glaze kiln otter lamp river stone cloud ember field grain honey ivory"),
    # Commands, headers and addresses
    ("kilnctl login --password=§", "{Br4ce}d!"),
    ("kilnctl login --user ines --password '§'", "two words9"),
    ("vault login --token §", noise(26)),
    ("deploy --api-key § --region eu", hexadecimal(24)),
    ("sshpass -p § ssh kiln@box", "Sh1noGlaze"),
    ("docker login -u kiln -p § registry.test", "D0cker!pw"),
    ("redis-cli -h cache -a § ping", "c4cheMoney"),
    ("keytool -list -storepass §", "ch4ngeit9"),
    ("openssl pkcs12 -in a.p12 -passin pass:§", "p12Secret7"),
    ("echo '§' | sudo -S systemctl restart kiln", "sud0Word!"),
    ("curl -H 'X-Api-Key: §' https://kiln.test", noise(32, 2)),
    ("curl -H 'Authorization: Token §' https://kiln.test", hexadecimal(40, 2)),
    ("curl -H 'PRIVATE-TOKEN: §' https://git.test", noise(20)),
    ("Cookie: sessionid=§; theme=dark", noise(32, 3)),
    ("https://kiln.test/blob?sv=2022&sig=§&se=2031", noise(43) + "%3D"),
    ("https://maps.test/api?key=§&q=kiln", noise(30)),
    ("amqps://kiln:§@mq.test:5671/", "R4bb1t%40mq"),
    ("mongodb+srv://kiln:§@cluster.test/db", "mongoose"),
    ("https://§@o1.ingest.test/42", hexadecimal(32, 4)),
    # Prose and tables
    ("The admin password is now §, so update your vault.", "Celadon-5521"),
    ("I changed the root password to § yesterday.", "N3wRoot!!x"),
    ("Log in as ines with password § and open Settings.", "Porcelain#8"),
    ("Staging login: ines@kiln.test / §", "Stoneware!31"),
    ("the test credentials are kiln_bot/§", "Slip-Trail-90"),
    ("Credentials: admin / §", "Kaolin_2210"),
    ("user: ines, pw: §", "gr0gMix44"),
    ("**Password:** `§`", "saltfire"),
    ("- Wi-Fi password (guest network): §", "Welcome2Kiln"),
    ("The passphrase for the backup key is “§”.", "purple otter lamp window"),
    ("Here is the API key:\n\n§", noise(36)),
    ("Password:\n```\n§\n```", "Fenced#Pw12"),
    ("Our webhook secret is §.", hexadecimal(48)),
    ("The token for the staging bot is `§`.", noise(34)),
    ("Use § as the password.", "Oxide!5150"),
    ("| Service | User | Password |\n|---|---|---|\n| Grafana | admin | § |", "gr@fana-01"),
    ("| Name | API key |\n|:--|:--|\n| Search | `§` |", noise(25)),
    ("| DB password | § | rotate monthly |", "T4ble!cell"),
    ("Das Passwort lautet §.", "Töpfer#2024"),
    ("La contraseña es §", "Horno*7788"),
    ("Le mot de passe : §", "Argile!42"),
    ("Пароль: §", "Glina_9090"),
    ("数据库密码是§，请保密", "Taoci@3344"),
    ("ssh root@10.0.0.4 (pw §)", "r00tBox#2"),
    ("The HMAC key we share with billing is §", hexadecimal(64, 9)),
    # Chats
    ("PIN number: §", "20 48 91"),
    ("my password used to be § but it stopped working", "Summer2023!"),
    ("sure, my PIN is §", "6093"),
    ("Account 55120, pin §", "7718"),
    ("The PIN on my card is §.", "2957"),
    ("the code you texted me is §", "840 117"),
    ("My verification code is §", "552901"),
    ("OTP: §", "091733"),
    ("§ is your verification code", "618204"),
    ("it ends in 12/29 and the CVV is §", "417"),
    ("my password is §", "marmalade"),
    ("2FA code §", "773 410"),
    ("Meine PIN ist §", "3862"),
    ("mi código de verificación es §", "904415"),
    ("card §", "5555 5555 5555 4444"),
    # Shapes
    *(
        ("I used § for that.", value)
        for value in (
            "sk-proj-" + noise(48),
            "sk-or-v1-" + hexadecimal(64, 1),
            "dop_v1_" + hexadecimal(64, 2),
            "shpat_" + hexadecimal(32, 5),
            "lin_api_" + noise(40),
            "GOCSPX-" + noise(28, 1),
            "hvs." + noise(90),
            "dckr_pat_" + noise(27),
            "7310042918:AA" + noise(33),
            "tskey-auth-" + noise(12) + "-" + noise(32, 6),
            "sbp_" + hexadecimal(40, 3),
            "key-" + hexadecimal(32, 7),
            "re_" + noise(8) + "_" + noise(24, 1),
            "MTA" + noise(23) + "." + noise(6) + "." + noise(38),
        )
    ),
    # Private keys
    *(
        (text.replace(KEY_LINES[3], "§"), KEY_LINES[3])
        for text in (
            KEY.replace("\n", "\r\n"),
            '{"private_key": "' + KEY.replace("\n", "\\n") + '\\n"}',
            "> " + KEY.replace("\n", "\n> "),
            "key: |\n    " + KEY.replace("\n", "\n    "),
            KEY.removesuffix(END),
            KEY.removeprefix(BEGIN),
            "\n".join(f"{number:>6}\t{line}" for number, line in enumerate(KEY.split("\n"), 1)),
            "\n".join(f'"{line}\\n" +' for line in KEY.split("\n")),
            KEY.replace(BEGIN, BEGIN + "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A1B\n"),
        )
    ),
]

HARMLESS = [
    "first_pass=done, second_pass=pending",
    "Password reset emails are sent by the worker.",
    "The password is stored in 1Password.",
    "The password field is required.",
    "password: bcrypt hash, 12 rounds",
    "My password is not working.",
    "my password was changed",
    "I forgot my PIN, and the phone is locked with a PIN.",
    "confirmation code HXDUBJ, error code 4102, zip code 85049",
    "Pin numpy to 1.26, and pin 13 drives the LED.",
    "Set OPENAI_API_KEY in .env first.",
    "API_KEY=<your key>",
    "GITHUB_TOKEN=${{ secrets.GITHUB_TOKEN }}",
    "api_key = config.get('api_key')",
    "token = await getToken()",
    "password: z.string().min(8)",
    "password: Optional[str] = None",
    "const password = req.body.password;",
    "PRIVATE_KEY_PATH=/etc/kiln/key.pem",
    "SSH_KEY=~/.ssh/id_ed25519",
    "cache key: v2-deps-linux-node20",
    "Primary key: order_id",
    "Key commit: 3f2a9c1b7e5d4a6f8b0c1d2e3f4a5b6c7d8e9f01",
    "MAX_TOKEN=128000",
    "secret: kiln-db-credentials",
    "kubectl create secret generic kiln-tls",
    "| Field | Type |\n|---|---|\n| password | varchar(255) |",
    "| Key | Action |\n|---|---|\n| Ctrl+Shift+F5 | Reload |",
    "Run with --password-stdin, or --password PASSWORD.",
    f"The file starts with `{BEGIN}`.\nNever commit it.",
    "All tests pass: 1204ms",
    "Password hashing uses Argon2id.",
    "The password must be 12+ characters.",
    "session_id=" + UUID,
    "The verification code is 6 digits long, and the OTP expires in 300 seconds.",
    "Auth: OAuth2 with PKCE",
]
