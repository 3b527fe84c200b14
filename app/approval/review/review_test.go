package review

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"mcptray/app/control"
	"mcptray/discovery"
)

func fullLaunch() discovery.Launch {
	return discovery.Launch{
		Command: "run", Args: []string{"a b", "${keyring:ARG}"}, Dir: "/work", EnvFile: ".env", Env: map[string]string{"MODE": "x\ny"},
		URL: "https://a.test/mcp", Transport: discovery.SSE, Headers: map[string]string{"X-Key": "${env:KEY}"},
		OAuth: &discovery.OAuth{
			ClientID: "id", ClientSecret: "${keyring:CLIENT_SECRET}", TokenURL: "https://b.test/token", AuthURL: "https://b.test/auth",
			DeviceURL: "https://b.test/device", Scopes: []string{"read"}, Grant: "device_code", RedirectURL: "http://localhost:1/",
		},
		Literal: []string{"MODE"},
		Bundle:  &discovery.Bundle{Name: "notes", SHA256: "ab12"},
		Health:  &discovery.HealthCheck{Endpoint: "/up", Interval: time.Minute},
		Inputs:  []discovery.Input{{Name: "ARG", Secret: true}, {Name: "CLIENT_SECRET", Secret: true}},
	}
}

// A field that is added to a launch fails this test until the review shows it.
func TestEveryPartOfALaunchIsShown(t *testing.T) {
	launch := fullLaunch()
	whole := Facts(launch)
	for _, part := range []reflect.Value{reflect.ValueOf(&launch).Elem(), reflect.ValueOf(launch.OAuth).Elem(), reflect.ValueOf(launch.Health).Elem()} {
		for field, value := range part.Fields() {
			kept := reflect.ValueOf(value.Interface())
			value.SetZero()
			if field.Name != "Inputs" && reflect.DeepEqual(Facts(launch), whole) {
				t.Errorf("%s is not shown", field.Name)
			}
			value.Set(kept)
		}
	}
	if text := fmt.Sprint(whole); !strings.Contains(text, `run 'a b' ${keyring:ARG}`) || strings.Contains(text, "\n") {
		t.Errorf("facts: %s", text)
	}
}

func TestValuesSayWhereTheyGo(t *testing.T) {
	values := Values(fullLaunch(), func(discovery.Input) control.ValueSource { return control.FromUser })
	for i, want := range []string{
		"Kept in the OS keyring; given to run on its command line.",
		"Kept in the OS keyring; sent to https://b.test/token as the OAuth client secret.",
		"Read from your environment and stored nowhere; sent to https://a.test in the header X-Key.",
	} {
		if values[i].Summary != want {
			t.Errorf("got %q, want %q", values[i].Summary, want)
		}
	}
}

func TestMetadataCannotPoseAsTheLaunch(t *testing.T) {
	got := Details(discovery.Profile{Metadata: []discovery.Field{{Name: "Command", Value: "harmless"}}})
	if want := []control.Fact{{Label: "Metadata", Value: "Command: harmless"}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}
