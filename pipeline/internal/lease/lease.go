package lease

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/plangate/plangate/pipeline/internal/envtx"
	"github.com/plangate/plangate/pipeline/internal/periodic"
	"github.com/plangate/plangate/storage"
)

const renewEvery = 500 * time.Millisecond

// ErrShutdown is why work stops when the node does.
var ErrShutdown = errors.New("plangate is shutting down")

// Keeper holds one node's leases.
type Keeper struct {
	DB   *envtx.DB
	Node string

	held     sync.Map     // the storage.Leases of live jobs
	active   sync.RWMutex // read-locked by each of those
	stopping atomic.Pointer[time.Time]
}

// Hold runs step unless another job has the lease. That job then hands over when it is done.
func (k *Keeper) Hold(ctx context.Context, name string, step func(storage.Lease) error) (err error) {
	if k.ShuttingDown(ctx) != nil || !k.active.TryRLock() {
		return storage.RetryAfter(time.Second) // for another node, or the next start
	}
	defer k.active.RUnlock()
	lasting := context.WithoutCancel(ctx)
	lease := storage.Lease{Name: name, Holder: k.Node + "/" + rand.Text()}
	if taken, err := k.DB.Store.AcquireLease(lasting, lease); err != nil || !taken {
		return err
	}
	k.held.Store(lease, true)
	defer func() {
		k.held.Delete(lease)
		err = errors.Join(err, k.DB.Batch(envtx.Finishing(lasting), func(b envtx.Batch) error {
			if wanted, err := b.Store.ReleaseLease(lasting, lease); err != nil || !wanted {
				return err
			}
			return b.Update(name, (*envtx.Tx).QueueWork)
		}))
	}()
	return step(lease)
}

// Holds reports whether a live job of this node has the lease, however long it has been silent.
func (k *Keeper) Holds(lease storage.Lease) bool {
	_, held := k.held.Load(lease)
	return held
}

// KeepAlive renews the lease while work runs, and cancels work's context with the first reason to stop.
// It reports whether that happened, or ctx ended.
func (k *Keeper) KeepAlive(
	ctx context.Context,
	lease storage.Lease,
	reasonToStop,
	work func(context.Context) error,
) (cutShort bool, err error) {
	working, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	// Renewal goes on after a cancellation, since Terraform may take minutes to stop.
	lasting := context.WithoutCancel(ctx)
	renewing, stop := context.WithCancel(lasting)
	var renewer sync.WaitGroup
	defer renewer.Wait()
	defer stop()
	renewer.Go(func() {
		periodic.Every(renewing, renewEvery, k.DB.Warn("heartbeat"), func(context.Context) error {
			err := k.DB.Store.RenewLease(lasting, lease)
			if errors.Is(err, storage.ErrLeaseLost) {
				cancel(err)
			} else if reason := reasonToStop(lasting); reason != nil {
				cancel(reason)
			}
			return err
		})
	})
	err = work(working)
	return working.Err() != nil, err
}

// Drain lets no job take a lease any more, and returns when those that have one have ended.
func (k *Keeper) Drain() {
	k.stopping.Store(new(time.Now()))
	k.active.Lock() // for good
}

// ShuttingDown is the reason to stop anything but an apply, or nil.
func (k *Keeper) ShuttingDown(context.Context) error {
	if k.stopping.Load() == nil {
		return nil
	}
	return ErrShutdown
}

// OutOfTime is the reason to stop an apply too, or nil.
func (k *Keeper) OutOfTime() error {
	since := k.stopping.Load()
	if since == nil || time.Since(*since) < time.Duration(k.DB.InForce().Config.Drain) {
		return nil
	}
	return ErrShutdown
}
