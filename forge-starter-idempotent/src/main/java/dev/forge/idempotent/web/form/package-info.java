/** Forms that a browser posts, whose answer a person sees. Those classes that name a servlet serve Spring MVC alone. */
@NullMarked
package dev.forge.idempotent.web.form;

import org.jspecify.annotations.NullMarked;
