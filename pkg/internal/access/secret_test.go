package access

import "testing"

func TestAnExampleOfASecretFileIsNoSecret(t *testing.T) {
	for name, want := range map[string]bool{
		".env.example": false, "web/.env.local.sample": false, ".env.dist": false, "example.env": false, "secrets.template.yaml": false,
		".env.production": true, "api.example.com.key": true, "examples/.env": true, ".aws/credentials.example": true,
	} {
		if IsSecret(name) != want {
			t.Errorf("IsSecret(%q) is not %t", name, want)
		}
	}
}
