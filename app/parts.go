package app

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcptray/app/approval"
	"mcptray/app/approval/book"
	"mcptray/app/approval/consent"
	"mcptray/app/catalog"
	"mcptray/app/catalog/findings"
	"mcptray/app/clients"
	"mcptray/app/clients/profiles"
	"mcptray/app/control"
	"mcptray/app/control/events"
	"mcptray/app/control/notices"
	"mcptray/app/credentials"
	"mcptray/app/credentials/mask"
	"mcptray/app/gateway"
	"mcptray/app/launch"
	"mcptray/app/launch/packages"
	"mcptray/app/launch/sandbox/confine"
	"mcptray/app/pool"
	"mcptray/app/store"
	"mcptray/app/store/activity"
	"mcptray/app/store/settings"
	"mcptray/app/system/autostart"
	"mcptray/app/system/home"
	"mcptray/app/system/installation"
	"mcptray/app/system/network"
	"mcptray/app/system/proc"
	"mcptray/app/transport/wire"
	"mcptray/auth"
	"mcptray/discovery"
	"mcptray/pattern"
)

// parts holds the owner of each piece of state. Data runs from the first to the last of the middle group.
type parts struct {
	home         home.Home
	db           *store.Store
	installation *installation.Installation
	settings     *settings.Settings
	spawner      *proc.Spawner
	network      *network.Transport
	vault        *auth.Vault

	watcher   *discovery.Watcher
	book      *book.Book
	keeper    *credentials.Keeper
	packages  *packages.Store
	sandboxes *launch.Sandboxes
	pool      *pool.Pool
	catalog   *catalog.Catalog
	gateway   *gateway.Gateway

	clients  *clients.Manager
	profiles *profiles.Profiles
	findings *findings.Findings
	calls    *activity.Calls
	traces   activity.Traces
	desk     *consent.Desk
	notices  *notices.Notices
	hub      events.Hub

	// reviewKey makes the tokens of reviews, which hold for one run.
	reviewKey approval.Key
	// importing has the ids that are written and approved in one go, of which the user needs no notice.
	importing sync.Map
	// work counts what runs in the background.
	work sync.WaitGroup
}

// assemble makes the parts from what is stored, and starts none of them.
func assemble(options Options, db *store.Store) (*parts, error) {
	h := options.Home
	p := &parts{home: h, db: db, reviewKey: approval.Key(rand.Text())}
	p.packages = packages.NewStore(h.Path("packages"))
	var err error
	if p.installation, err = installation.Load(db, h.State); err != nil {
		return nil, err
	}
	proc.AdoptSessionBus()
	p.installation.UseBus(p.installation.Bus)
	p.vault, p.spawner = auth.NewVault(p.installation.ID), proc.NewSpawner(h.Path(installation.ProcessesFolder))
	p.network = network.NewTransport(p.spawner.LookupEnv, "mcptray/"+options.Identity.Version)
	p.clients = p.newClientManager(options.Executable)
	p.calls = activity.NewCalls(db, func() { p.hub.Changed(control.ActivityChanged) })

	var errs [6]error
	news := observer{p}
	p.settings, errs[0] = settings.Open(db, p.vault, func() (autostart.Entry, error) { return loginEntry(options, p.installation.ID) })
	p.notices, errs[1] = notices.Open(notices.Options{
		Store: db, Hub: &p.hub, Matters: news.matters, Quiet: func() bool { return p.settings.Get().Quiet },
	})
	p.sandboxes = &launch.Sandboxes{
		Home: h, Denied: news.denied,
		ClientConfigs: func() []string { return p.clientsFor(context.Background()).ConfigFiles() },
		Programs:      sync.OnceValue(func() []string { return slices.Clip(ownPrograms(options)) }),
	}
	machine := approval.Machine{UserHome: h.User, NoSandbox: confine.Check}
	p.book, errs[2] = book.Open(db, approval.Key(p.installation.MarkKey), machine, p.serve)
	p.keeper, errs[3] = credentials.Open(credentials.Options{
		Store: db, Vault: p.vault, Observer: news, Network: p.network,
		MetadataURL: func() string { return p.settings.Get().ClientMetadataURL },
	})
	p.catalog, errs[4] = catalog.Open(db, news.catalogChanged)
	info := wire.Marshal(mcp.Implementation{Name: "mcptray", Version: options.Identity.Version})
	p.pool = pool.New(pool.Options{Catalog: p.catalog, Observer: news, Info: info})
	p.findings = &findings.Findings{
		Path: h.Path("findings.db"), Served: func() []string { return p.catalog.Snapshot().IDs() }, Log: p.pool.Log,
		Background: p.work.Go,
		Options:    pattern.Options{Origin: p.installation.ID, Changed: news.findingChanged, Alert: p.notices.Alert},
		Masker: func(server string) *mask.Masker {
			if !p.gateway.Serves(server) {
				return nil
			}
			return &p.keeper.Account(server).Masker
		},
	}
	p.desk = newDesk(p)
	p.gateway = gateway.New(gateway.Options{
		Catalog: p.catalog, Pool: p.pool, Findings: p.findings, OwnTools: ownTools(p), Called: news.called,
		Notes:         p.findings,
		CheckOwnEntry: p.checkOwnEntry, AskUser: p.desk.Ask,
		ProjectOf: func(folder string) string { return launch.Project(folder, h.User) },
	})
	p.profiles, errs[5] = profiles.Open(db, p.catalog)
	if err := errors.Join(errs[:]...); err != nil {
		p.notices.Stop()
		return nil, err
	}
	return p, nil
}

// forgetLogin has the login shell's settings read again, since the user may have just changed them.
func (p *parts) forgetLogin() {
	p.spawner.ForgetLogin()
	p.network.Forget()
}

// loginEntry names the home in the entry's id, so that each home has its own.
func loginEntry(options Options, homeID string) (autostart.Entry, error) {
	entry := autostart.Entry{ID: options.Identity.AppID, Name: options.Identity.Name, Args: []string{"--at-login"}}
	if h := options.Home; h.Custom() {
		entry.ID, entry.Args = entry.ID+".home-"+homeID, append(entry.Args, "--home", h.State)
	}
	var err error
	entry.Executable, err = clients.StableExecutable()
	return entry, err
}
