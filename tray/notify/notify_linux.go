package notify

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/draw"
	"image/png"
	"slices"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"

	"mcptray/app/control"
	"mcptray/assets"
	"mcptray/tray/bus"
)

const (
	service     = "org.freedesktop.Notifications"
	servicePath = "/org/freedesktop/Notifications"
	// callTimeout leaves time for the bus to start a server on demand.
	callTimeout = 15 * time.Second
	// maxShown bounds what is remembered for a server that never reports a closing.
	maxShown = 64
)

type shown struct {
	control.Notice
	id uint32
}

type server struct {
	dbus.BusObject
	identity control.Identity
	shown    []shown
}

// Run shows notices until ctx ends or the session bus is lost.
func (n *Notifier) Run(ctx context.Context) error {
	conn, err := bus.Connect()
	if err != nil {
		return err
	}
	defer conn.Close()
	signals := make(chan *dbus.Signal, 16)
	conn.Signal(signals)
	err = errors.Join(bus.WatchOwner(conn, service), conn.AddMatchSignal(dbus.WithMatchSender(service), dbus.WithMatchInterface(service)))
	if err != nil {
		return err
	}
	s := server{BusObject: conn.Object(service, servicePath), identity: n.identity}
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-n.wake:
			n.flush(ctx, s.show)
		case signal, open := <-signals:
			if !open {
				return bus.ErrLost
			}
			if left, came := bus.OwnerChange(signal); left || came {
				if left {
					s.shown = nil // the next server counts from the start
				}
				if came {
					n.flush(ctx, s.show)
				}
			} else if to, ok := s.hear(signal); ok {
				n.clicked(to)
			}
		}
	}
}

// hear returns the destination if the signal tells of a click on one of our notices.
func (s *server) hear(signal *dbus.Signal) (control.Destination, bool) {
	at := slices.IndexFunc(s.shown, func(notice shown) bool { return len(signal.Body) > 0 && signal.Body[0] == notice.id })
	switch {
	case at < 0:
	case signal.Name == service+".ActionInvoked":
		return s.shown[at].Open, true
	case signal.Name == service+".NotificationClosed":
		s.shown = slices.Delete(s.shown, at, at+1)
	}
	return control.Destination{}, false
}

func (s *server) show(ctx context.Context, notice control.Notice) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	// Whatever the server's capabilities say: dunst reads markup without announcing it.
	body := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(notice.Body)
	actions := []string{"default", "Open"}
	var id uint32
	if at := slices.IndexFunc(s.shown, func(old shown) bool { return old.Tag == notice.Tag }); at >= 0 {
		id = s.shown[at].id
		s.shown = slices.Delete(s.shown, at, at+1)
	}
	if notice.Withdrawn {
		if id != 0 {
			s.CallWithContext(ctx, service+".CloseNotification", 0, id) // it fails for one that has just expired
		}
		return nil
	}
	picture, err := icon()
	if err != nil {
		return err
	}
	hints := map[string]dbus.Variant{"desktop-entry": dbus.MakeVariant(s.identity.AppID), "image-data": dbus.MakeVariant(picture)}
	const defaultExpiry = int32(-1)
	err = s.CallWithContext(ctx, service+".Notify", 0, s.identity.Name, id, "", notice.Title, body, actions, hints, defaultExpiry).Store(&id)
	if err == nil {
		s.shown = append(s.shown[max(0, len(s.shown)-maxShown):], shown{notice, id})
	}
	return err
}

type imageData struct {
	Width, Height, Stride int32
	HasAlpha              bool
	Bits, Channels        int32
	Pixels                []byte
}

// icon is sent as pixels, as the icon theme has ours only after an installation.
func icon() (imageData, error) {
	decoded, err := png.Decode(bytes.NewReader(assets.Small))
	if err != nil {
		return imageData{}, err
	}
	pixels := image.NewNRGBA(decoded.Bounds())
	draw.Draw(pixels, pixels.Rect, decoded, image.Point{}, draw.Src)
	return imageData{int32(pixels.Rect.Dx()), int32(pixels.Rect.Dy()), int32(pixels.Stride), true, 8, 4, pixels.Pix}, nil
}
