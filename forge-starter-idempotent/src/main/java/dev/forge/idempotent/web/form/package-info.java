/** Forms that a browser posts, whose answer a person sees. Those classes that name a servlet serve Spring MVC alone. */
@Internal
@NullMarked
package dev.forge.idempotent.web.form;

import dev.forge.idempotent.support.Internal;
import org.jspecify.annotations.NullMarked;
