package effect_test

import (
	"slices"
	"strings"
	"testing"

	"chaperone/engine/effect"
)

func TestValuesOf(t *testing.T) {
	line := strings.Repeat("FakeKey0", 8)
	const ordinary = `NODE_ENV=development
PORT=3000
HOST=localhost
DEBUG=true
API_URL=https://api.shop.example/v1
DATABASE_URL=postgres://postgres:postgres@localhost:5432/shop_dev
REDIS=redis://cache:6379/0
AWS_REGION=eu-central-1
S3_BUCKET=shop-uploads-2026
MODEL=claude-sonnet-4-20250514
APP_NAME="My Little Shop"
MAIL_FROM=hello@shop.example
BIND=127.0.0.1:8080
UPLOADS=/var/lib/shop
FEATURES=search,cart
SESSION_STORE=memory_store
TOKEN_TTL=3600000
KEY_PATH=./certs/dev.pem
DB_PASSWORD=password
API_KEY=your-api-key-here
OTHER_SECRET=${DB_PASSWORD}
EMPTY=
# Ask a colleague for these.
`
	for _, row := range []struct{ file, content, want string }{
		{".env", ordinary, ""},
		{".env", "\ufeffexport DB_PASSWORD='fake pony' \r\nJWT_SECRET=fakesecret # note\r\n", "fake pony|fakesecret"},
		{".env", "\xff\xfe" + strings.Join(strings.Split("PW=fakehunter", ""), "\x00") + "\x00", "fakehunter"},
		{".env", "STRIPE=fake-canary-7731\nTENANT_ID=0a1b2c3d-0000-4000-8000-00000000fa4e\n# OLD_KEY=fakeold99", "fake-canary-7731|0a1b2c3d-0000-4000-8000-00000000fa4e|fakeold99"},
		{".env", "DB=postgres://shop:fake%40pony@db/shop\nDSN=https://0a1b2c3d4e5f6a7b8c@log.example/1", "fake%40pony|fake@pony|0a1b2c3d4e5f6a7b8c"},
		{".env", "KEY=\"-----BEGIN KEY-----\n" + line + "\n-----END KEY-----\"\nPORT=3000", line},
		{"credentials.json", `{"type":"service_account","project_id":"shop-123456","client_secret":"fake\"pony"}`, `fake"pony|fake\"pony`},
		{"secrets.yml", "production:\n  secret_key_base: fake0123\n  adapter: postgresql\n", "fake0123"},
		{".npmrc", "//registry.example/:_authToken=fake0123\nsave-exact=true\n", "fake0123"},
		{".netrc", "machine shop.example login me password fakehunter\n", "fakehunter"},
		{".pgpass", "db:5432:shop:me:fakehunter\n", "fakehunter"},
		{"master.key", "fakehunter\n", "fakehunter"},
		{"id_rsa", "-----BEGIN KEY-----\n" + line + "\n-----END KEY-----\n", line},
		{"vault/plan.md", "Title: Something-Long-2026\nThe password is fakehunter2\n", "fakehunter2"},
		{"store.p12", "0\x82\x00password=fakehunter2", ""},
	} {
		var got []string
		for _, v := range effect.ValuesOf("/shop/"+row.file, row.content) {
			got = append(got, v.Text)
		}
		if want := strings.FieldsFunc(row.want, func(r rune) bool { return r == '|' }); !slices.Equal(got, want) {
			t.Errorf("%s %q\n got %q\nwant %q", row.file, row.content, got, want)
		}
	}
}
