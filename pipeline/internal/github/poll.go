package github

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"sync"
)

// poll reads a whole list with conditional requests, which cost no quota while it is unchanged.
// Only what Page declares is remembered.
func poll[Page, Item any](
	ctx context.Context,
	c *Client,
	r repository,
	path string,
	query url.Values,
	items func(Page) []Item,
) ([]Item, error) {
	var all []Item
	query.Set("per_page", strconv.Itoa(pageSize))
	for number := 1; ; number++ {
		query.Set("page", strconv.Itoa(number))
		page, more, err := pollPage[Page](ctx, c, r, path+"?"+query.Encode())
		if err != nil {
			return nil, err
		}
		all = append(all, items(page)...)
		// A full last page keeps its ETag when another appears behind it.
		if !more && len(items(page)) < pageSize {
			return all, nil
		}
	}
}

func pollPage[Page any](ctx context.Context, c *Client, r repository, path string) (page Page, more bool, err error) {
	address := r.owner + "/" + r.name + "/" + path
	last, known := c.pages.get(address)
	response, err := r.get(ctx, path, last.etag, &page)
	if known && statusOf(err) == http.StatusNotModified {
		err = json.Unmarshal(last.body, &page)
		return page, last.more, err
	}
	if err != nil {
		return page, false, err
	}
	fresh := cachedPage{etag: response.Header.Get("ETag"), more: response.NextPage != 0}
	fresh.body, err = json.Marshal(page)
	if err == nil && fresh.etag != "" {
		c.pages.put(address, fresh)
	}
	return page, fresh.more, err
}

type cachedPage struct {
	etag string
	body []byte
	more bool
}

const generationBytes = 8 << 20

// pageCache holds two generations. When the young one is full, the old one is dropped with whatever was not used again.
type pageCache struct {
	mu         sync.Mutex
	young, old map[string]cachedPage
	youngBytes int
}

func (c *pageCache) get(address string) (cachedPage, bool) {
	c.mu.Lock()
	page, young := c.young[address]
	older, old := c.old[address]
	c.mu.Unlock()
	if young || !old {
		return page, young
	}
	c.put(address, older)
	return older, true
}

func (c *pageCache) put(address string, page cachedPage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.young == nil || c.youngBytes >= generationBytes {
		c.old = c.young
		c.young = map[string]cachedPage{}
		c.youngBytes = 0
	}
	c.young[address] = page
	c.youngBytes += len(address) + len(page.etag) + len(page.body)
}
