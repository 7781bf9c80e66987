// Package visual judges a built page against its design by blind A/B. The model is sent two
// anonymous images and a lens; the key to which is which is opened only after it has answered.
package visual
